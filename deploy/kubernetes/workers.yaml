apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-tracing
  labels: { tier: worker }
spec:
  replicas: 2
  selector:
    matchLabels: { app: recourse, role: tracing }
  template:
    metadata:
      labels: { app: recourse, role: tracing }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, worker, -Q, gpu, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-cpu
  labels: { tier: worker }
spec:
  replicas: 2
  selector:
    matchLabels: { app: recourse, role: cpu }
  template:
    metadata:
      labels: { app: recourse, role: cpu }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, worker, -Q, cpu, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 2Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-deliver
  labels: { tier: worker }
spec:
  replicas: 1
  selector:
    matchLabels: { app: recourse, role: deliver }
  template:
    metadata:
      labels: { app: recourse, role: deliver }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, worker, -Q, deliver, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-fetch
  labels: { tier: worker }
spec:
  replicas: 1
  selector:
    matchLabels: { app: recourse, role: fetch }
  template:
    metadata:
      labels: { app: recourse, role: fetch }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, worker, -Q, fetch, -c, "2", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-train
  labels: { tier: worker }
spec:
  replicas: 1
  selector:
    matchLabels: { app: recourse, role: train }
  template:
    metadata:
      labels: { app: recourse, role: train }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, worker, -Q, train, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 8Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-weekly
  labels: { tier: worker }
spec:
  replicas: 1
  selector:
    matchLabels: { app: recourse, role: weekly }
  template:
    metadata:
      labels: { app: recourse, role: weekly }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, worker, -Q, weekly, -c, "1", --without-gossip, --without-mingle]
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 8Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-beat
spec:
  replicas: 1
  selector:
    matchLabels: { app: recourse, role: beat }
  template:
    metadata:
      labels: { app: recourse, role: beat }
    spec:
      containers:
        - name: recourse
          image: recourse-worker
          command: [celery, -A, worker, --quiet, beat]
          resources:
            requests: { cpu: 10m, memory: 128Mi }
            limits: { memory: 256Mi }
