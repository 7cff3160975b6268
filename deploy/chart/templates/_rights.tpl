{{/* Printed by deploy/chart-rights.js. Do not edit. A place is a namespace, or CLUSTER, OWN or MANAGED. */}}
{{- define "watchkeeper.rights" -}}
allNamespaces:
  application:
    CLUSTER:
      - {apiGroups: [app.k8s.io], resources: [applications], verbs: [get, list, watch, create, patch, delete]}
      - {apiGroups: [app.k8s.io], resources: [applications/status], verbs: [patch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [kappnav-config], verbs: [get, list, watch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps, endpoints, persistentvolumeclaims, pods, replicationcontrollers, services, serviceaccounts], verbs: [get, list, watch]}
      - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list, watch]}
      - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
      - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [get, list, watch]}
      - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch]}
      - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, list, watch]}
      - {apiGroups: [app.k8s.io], resources: [applications], verbs: [get, list, watch]}
      - {apiGroups: [route.openshift.io], resources: [routes], verbs: [get, list, watch]}
      - {apiGroups: [messaging.knative.dev], resources: [subscriptions], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [namespaces, nodes, persistentvolumes], verbs: [get, list, watch]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [get, list, watch]}
      - {apiGroups: [storage.k8s.io], resources: [csidrivers, storageclasses], verbs: [get, list, watch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-application], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
    kube-system:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-application], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  nodegroup:
    CLUSTER:
      - {apiGroups: [deckhouse.io], resources: [nodegroups, instancetypescatalogs, awsinstanceclasses, azureinstanceclasses, gcpinstanceclasses, openstackinstanceclasses, vsphereinstanceclasses, yandexinstanceclasses], verbs: [get, list, watch]}
      - {apiGroups: [deckhouse.io], resources: [nodegroups/status], verbs: [patch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
      - {apiGroups: [machine.sapcloud.io], resources: [machinedeployments], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-nodegroup], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
    kube-system:
      - {apiGroups: [''], resources: [secrets], resourceNames: [d8-node-manager-cloud-provider, d8-cluster-configuration, d8-static-cluster-configuration], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [d8-cluster-uuid], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [pods], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-nodegroup], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
    OWN:
      - {apiGroups: [''], resources: [configmaps], resourceNames: [nodegroup-globals], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [nodegroup-values], verbs: [get, list, watch, patch]}
      - {apiGroups: [''], resources: [configmaps], verbs: [create]}
  routemap:
    CLUSTER:
      - {apiGroups: [''], resources: [configmaps], verbs: [get, list, watch, patch]}
      - {apiGroups: [''], resources: [services], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [''], resources: [configmaps], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, patch]}
      - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [get, list, watch, patch]}
      - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-routemap], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
    kube-system:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-routemap], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  subscription:
    CLUSTER:
      - {apiGroups: [messaging.knative.dev], resources: [subscriptions, inmemorychannels], verbs: [get, list, watch, patch]}
      - {apiGroups: [messaging.knative.dev], resources: [subscriptions/status], verbs: [patch]}
      - {apiGroups: [messaging.knative.dev], resources: [channels], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [services], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [serviceaccounts], verbs: [get, list, watch, create, delete]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [knative-eventing], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [config-features, config-leader-election], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-subscription], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch]}
    knative-eventing:
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, patch]}
    kube-system:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-subscription], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
someNamespaces:
  application:
    MANAGED:
      - {apiGroups: [app.k8s.io], resources: [applications], verbs: [get, list, watch, create, patch, delete]}
      - {apiGroups: [app.k8s.io], resources: [applications/status], verbs: [patch]}
      - {apiGroups: [''], resources: [configmaps, endpoints, persistentvolumeclaims, pods, replicationcontrollers, services, serviceaccounts], verbs: [get, list, watch]}
      - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list, watch]}
      - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch]}
      - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [get, list, watch]}
      - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch]}
      - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
      - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, list, watch]}
      - {apiGroups: [app.k8s.io], resources: [applications], verbs: [get, list, watch]}
      - {apiGroups: [route.openshift.io], resources: [routes], verbs: [get, list, watch]}
      - {apiGroups: [messaging.knative.dev], resources: [subscriptions], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-application], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-application], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [kube-root-ca.crt], verbs: [get]}
    CLUSTER:
      - {apiGroups: [''], resources: [configmaps], resourceNames: [kappnav-config], verbs: [get, list, watch]}
    kube-system:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-application], verbs: [get, list, watch]}
  nodegroup:
    CLUSTER:
      - {apiGroups: [deckhouse.io], resources: [nodegroups, instancetypescatalogs, awsinstanceclasses, azureinstanceclasses, gcpinstanceclasses, openstackinstanceclasses, vsphereinstanceclasses, yandexinstanceclasses], verbs: [get, list, watch]}
      - {apiGroups: [deckhouse.io], resources: [nodegroups/status], verbs: [patch]}
      - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
      - {apiGroups: [machine.sapcloud.io], resources: [machinedeployments], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [namespaces], resourceNames: [kube-system], verbs: [get, list, watch]}
    kube-system:
      - {apiGroups: [''], resources: [secrets], resourceNames: [d8-node-manager-cloud-provider, d8-cluster-configuration, d8-static-cluster-configuration], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [d8-cluster-uuid], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [pods], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-nodegroup], verbs: [get, list, watch]}
    OWN:
      - {apiGroups: [''], resources: [configmaps], resourceNames: [nodegroup-globals], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [nodegroup-values], verbs: [get, list, watch, patch]}
      - {apiGroups: [''], resources: [configmaps], verbs: [create]}
    MANAGED:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-nodegroup], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-nodegroup], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [kube-root-ca.crt], verbs: [get]}
  routemap:
    MANAGED:
      - {apiGroups: [''], resources: [configmaps], verbs: [get, list, watch, patch]}
      - {apiGroups: [''], resources: [services], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [''], resources: [configmaps], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, patch]}
      - {apiGroups: [serving.kserve.io], resources: [inferenceservices], verbs: [get, list, watch, patch]}
      - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [get, list, watch, patch, create, delete]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-routemap], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-routemap], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [kube-root-ca.crt], verbs: [get]}
    kube-system:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-routemap], verbs: [get, list, watch]}
  subscription:
    MANAGED:
      - {apiGroups: [messaging.knative.dev], resources: [subscriptions, inmemorychannels], verbs: [get, list, watch, patch]}
      - {apiGroups: [messaging.knative.dev], resources: [subscriptions/status], verbs: [patch]}
      - {apiGroups: [messaging.knative.dev], resources: [channels], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [services], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [serviceaccounts], verbs: [get, list, watch, create, delete]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-subscription], verbs: [get, list, watch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-subscription], verbs: [patch]}
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
      - {apiGroups: [''], resources: [events], verbs: [create]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [kube-root-ca.crt], verbs: [get]}
    CLUSTER:
      - {apiGroups: [''], resources: [namespaces], resourceNames: [knative-eventing], verbs: [get, list, watch]}
      - {apiGroups: [''], resources: [configmaps], resourceNames: [config-features, config-leader-election], verbs: [get, list, watch]}
    knative-eventing:
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, patch]}
    kube-system:
      - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [watchkeeper-subscription], verbs: [get, list, watch]}
{{- end }}
