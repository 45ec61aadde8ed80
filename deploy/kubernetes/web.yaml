apiVersion: apps/v1
kind: Deployment
metadata:
  name: recourse-web
spec:
  replicas: 2
  selector:
    matchLabels: { app: recourse, role: web }
  template:
    metadata:
      labels: { app: recourse, role: web }
    spec:
      containers:
        - name: recourse
          image: recourse-web
          command: [gunicorn, -c, "python:webhooks.gunicorn", -b, "0.0.0.0:8000"]
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] } # until the service has stopped sending requests here
---
apiVersion: v1
kind: Service
metadata:
  name: recourse
  annotations: { prometheus.io/scrape: "true" }
spec:
  selector: { app: recourse, role: web }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: recourse-web
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: recourse, role: web }
