# One node on its embedded store. Push an image built from the Dockerfile, name it below,
# set the target in hookonce.yaml, then:
#   kubectl create secret generic hookonce --from-literal=stripe=whsec_...
#   kubectl apply -k .
# Point an Ingress at the Service. For the dashboard: kubectl port-forward hookonce-0 8081
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [statefulset.yaml, service.yaml]

images:
  - {name: hookonce, newName: registry.example.com/hookonce, newTag: latest}

configMapGenerator:
  - name: hookonce
    files: [hookonce.yaml]
    # A stable name, so that a change is reloaded in place rather than by a restart.
    options: {disableNameSuffixHash: true}
