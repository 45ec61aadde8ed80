apiVersion: batch/v1
kind: Job
metadata:
  name: recourse-migrate
spec:
  ttlSecondsAfterFinished: 300 # a job cannot be changed, so it has to be gone by the next release
  template:
    metadata:
      labels: { app: recourse, role: migrate }
    spec:
      restartPolicy: OnFailure
      containers:
        - name: recourse
          image: recourse-web
          command: [recourse, migrate]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
