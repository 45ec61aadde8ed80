# The GPU pools: raise the replicas of either, and set those of recourse-tracing or recourse-train to 0.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-tracing-gpu
  labels: { tier: worker }
spec:
  replicas: 0
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } # there may be no spare GPU
  selector:
    matchLabels: { app: recourse, role: tracing-gpu }
  template:
    metadata:
      labels: { app: recourse, role: tracing-gpu }
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: recourse
          image: recourse-cuda-worker
          command: [celery, -A, worker, --quiet, worker, -Q, gpu, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: "1", memory: 3Gi }
            limits: { memory: 6Gi, nvidia.com/gpu: 1 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-train-gpu
  labels: { tier: worker }
spec:
  replicas: 0
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } # there may be no spare GPU
  selector:
    matchLabels: { app: recourse, role: train-gpu }
  template:
    metadata:
      labels: { app: recourse, role: train-gpu }
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: recourse
          image: recourse-cuda-worker
          command: [celery, -A, worker, --quiet, worker, -Q, train, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: "1", memory: 3Gi }
            limits: { memory: 8Gi, nvidia.com/gpu: 1 }
