apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: recourse
          env:
            - { name: RECOURSE_ALIVE_FILE, value: /tmp/alive }
          livenessProbe:
            exec:
              command: [sh, -c, 'test -n "$(find "$RECOURSE_ALIVE_FILE" -mmin -3)"']
            initialDelaySeconds: 120
            periodSeconds: 30
            timeoutSeconds: 5
