# Not yet run on a cluster. It needs the image from the Dockerfile beside it, and:
#   kubectl create secret generic tickwire --from-literal=server-credential=...
# and a PersistentVolumeClaim named sprint-results, with the access mode ReadWriteMany.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: sprint
spec:
  replicas: 4
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: TCPUDP # UDP, and WebSocket on the same number
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      template:
        spec:
          # Longer than a match, so that an evicted server can finish and report.
          terminationGracePeriodSeconds: 180
          # A result that the matchmaker has not yet taken outlives its pod here.
          volumes:
            - name: results
              persistentVolumeClaim:
                claimName: sprint-results
          securityContext:
            fsGroup: 65532
          containers:
            - name: sprint
              image: sprint:latest # replace with your registry's
              volumeMounts:
                - name: results
                  mountPath: /results
              env:
                - name: TICKWIRE_MATCHMAKER
                  value: http://matchmaker:7780
                - name: TICKWIRE_SERVER_CREDENTIAL
                  valueFrom:
                    secretKeyRef:
                      name: tickwire
                      key: server-credential
              resources:
                requests:
                  cpu: 100m
                  memory: 64Mi
---
# Each GameServer hosts one match and ends, so keep a few ready.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: sprint
spec:
  fleetName: sprint
  policy:
    type: Buffer
    buffer:
      bufferSize: 4
      maxReplicas: 100
