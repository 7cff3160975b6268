apiVersion: examples.watchkeeper.dev/v1
kind: Greeting
metadata:
  name: world
spec:
  to: world
