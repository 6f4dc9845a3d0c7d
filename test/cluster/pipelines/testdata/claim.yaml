# The test fills in the volume's name, the node's folder and the claim's name.
apiVersion: v1
kind: PersistentVolume
metadata:
  name: "%[1]s"
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: "%[2]s"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: "%[3]s"
spec:
  volumeName: "%[1]s"
  storageClassName: ""
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
