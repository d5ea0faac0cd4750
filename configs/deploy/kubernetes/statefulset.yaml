apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hookonce
spec:
  # Replicas would each dedupe alone. For more than one, set storage.postgres and admin.token.
  replicas: 1
  serviceName: hookonce
  selector:
    matchLabels: {app.kubernetes.io/name: hookonce}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hookonce}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hookonce
          image: hookonce
          args: [serve, -c, /etc/hookonce/hookonce.yaml]
          ports:
            - {name: webhooks, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: webhooks}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: webhooks}
          readinessProbe:
            httpGet: {path: /readyz, port: webhooks}
            periodSeconds: 2
          lifecycle:
            # The Service goes on sending for a moment after the pod is told to stop.
            # The image has no shell, so this is the kubelet's own sleep (Kubernetes 1.30).
            preStop:
              sleep: {seconds: 5}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hookonce, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          projected:
            sources:
              - configMap: {name: hookonce}
              - secret: {name: hookonce}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # A block volume: the embedded store needs a local, journalling file system, not NFS.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
