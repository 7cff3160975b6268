apiVersion: examples.watchkeeper.dev/v1
kind: Canary
metadata:
  name: shop
spec:
  routemap: shop
  stable: shop-0
  candidate: shop-1
  waitSeconds: 300
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
  labels: { iter8.tools/kind: routemap, iter8.tools/version: v1.1 }
data:
  strSpec: |
    versions:
      - weight: 100
        resources: [{ gvrShort: deploy, name: shop-0 }]
      - weight: 0
        resources: [{ gvrShort: deploy, name: shop-1 }]
    routingTemplates:
      split:
        gvrShort: vs
        template: |
          apiVersion: networking.istio.io/v1beta1
          kind: VirtualService
          metadata:
            name: shop
          spec:
            hosts: [shop]
            http:
              - route:
                  - { destination: { host: shop-0 }, weight: {{ index .Weights 0 }} }
                  - { destination: { host: shop-1 }, weight: {{ index .Weights 1 }} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-0
  labels: { iter8.tools/watch: "true" }
spec:
  selector: { matchLabels: { app: shop-0 } }
  template:
    metadata: { labels: { app: shop-0 } }
    spec:
      containers: [{ name: shop, image: "nginx:1.27" }]
# For `simulate`. A real cluster ignores it.
status:
  conditions: [{ type: Available, status: "True" }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-1
  labels: { iter8.tools/watch: "true" }
spec:
  selector: { matchLabels: { app: shop-1 } }
  template:
    metadata: { labels: { app: shop-1 } }
    spec:
      containers: [{ name: shop, image: "nginx:1.28" }]
# For `simulate`. A real cluster ignores it.
status:
  conditions: [{ type: Available, status: "True" }]
