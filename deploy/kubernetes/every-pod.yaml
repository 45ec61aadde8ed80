apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add RECOURSE_* variables
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      volumes:
        - { name: tmp, emptyDir: {} }
      containers:
        - name: recourse
          envFrom:
            - secretRef: { name: recourse }
          env:
            - name: RECOURSE_SECRET_KEY # named, so that a pod does not start without it
              valueFrom:
                secretKeyRef: { name: recourse, key: RECOURSE_SECRET_KEY }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
