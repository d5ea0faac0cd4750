apiVersion: v1
kind: Service
metadata:
  name: hookonce
spec:
  selector: {app.kubernetes.io/name: hookonce}
  ports:
    - {name: webhooks, port: 80, targetPort: webhooks}
