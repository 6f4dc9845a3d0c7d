# The test fills in the image and the node's folder.
apiVersion: v1
kind: ConfigMap
metadata:
  name: webhook
data:
  post: |
    #!/bin/sh
    { busybox head -c "$CONTENT_LENGTH"; echo; } >>"/data/$QUERY_STRING/posts"
    echo "Content-Type: text/plain"
    echo
---
apiVersion: v1
kind: Pod
metadata:
  name: outside
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: server
      image: "%s"
      command: [/bin/busybox, httpd, -f, -p, "8080", -h, /www]
      volumeMounts:
        - {name: webhook, mountPath: /www/cgi-bin}
        - {name: data, mountPath: /data}
  volumes:
    - name: webhook
      configMap: {name: webhook, defaultMode: 493}
    - name: data
      hostPath: {path: "%s", type: DirectoryOrCreate}
