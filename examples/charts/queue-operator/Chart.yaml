apiVersion: v2
name: queue-operator
description: The shape of an operator, a CRD and a Deployment. Its pod does nothing.
version: 1.0.0
