# Needs a secret named recourse, a PostgreSQL and a Redis: see docs/operations.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [migrate.yaml, web.yaml, workers.yaml, gpu.yaml]

# Add a newName to each, for your registry.
images:
  - { name: recourse-web, newTag: "0.1.0" }
  - { name: recourse-worker, newTag: "0.1.0" }
  - { name: recourse-cuda-worker, newTag: "0.1.0" }

patches:
  - path: every-pod.yaml
    target: { kind: Deployment|Job }
  - path: every-worker.yaml
    target: { kind: Deployment, labelSelector: tier=worker }
