apiVersion: v2
name: watchkeeper
description: A Kubernetes controller daemon in which every managed object is a durable state machine
type: application
version: 0.1.0
appVersion: 0.1.0
