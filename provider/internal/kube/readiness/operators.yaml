# What ready and failed mean for the kinds of popular operators. Each expression is in the language of pulumi.com/waitFor,
# and sees only what the operator has said of the object's present generation. operators.go describes the fields.
# The JSONPath library needs parentheses where three terms are joined, and can search only a field that is known to exist.

# cert-manager: pkg/apis/certmanager/v1
- groups: [cert-manager.io]
  kinds: [CertificateRequest]
  ready: [condition=Ready]
  error: ["jsonpath={.status.conditions[?(@.type=='Ready' && @.reason=='Pending') && (@.message && search(@.message, '^Referenced .* not found'))]}"]
- groups: [cert-manager.io]
  kinds: [Certificate]
  owns: [CertificateRequest]
  ready: [condition=Ready]
  error: ["jsonpath={.status.conditions[?(@.type=='Issuing' && @.status=='False') && @.reason=='Failed']}"]
- groups: [cert-manager.io]
  kinds: [Issuer, ClusterIssuer]
  ready: [condition=Ready]
  error: [condition=Ready=False]

# Argo Rollouts: pkg/apis/rollouts/v1alpha1. status.currentStep is the canary step that status.currentStepIndex points to.
- groups: [argoproj.io]
  kinds: [Rollout]
  workload: true
  ready: ["jsonpath={.status.phase}=Healthy"]
  failed:
    - jsonpath={.status.abort}=true
    - jsonpath={.status.conditions[?@.type=='Progressing' && @.reason=='ProgressDeadlineExceeded']}
  # A Rollout is also Degraded while a Service or a route that it names is yet to be made.
  error: ["jsonpath={.status.phase}=Degraded"]
  paused:
    - jsonpath={.spec.paused}=true
    - jsonpath={.status.pauseConditions[?@.reason=='InconclusiveAnalysisRun' || @.reason=='InconclusiveExperiment']}
    - jsonpath={.status.pauseConditions[?(@.reason=='CanaryPauseStep' && $.status.currentStep.pause) && !$.status.currentStep.pause.duration]}
    - jsonpath={.status.pauseConditions[?@.reason=='BlueGreenPause' && $.spec.strategy.blueGreen.autoPromotionEnabled==false]}
  timedPause: ["jsonpath={.status.phase}=Paused"]

# CloudNativePG: api/v1
- groups: [postgresql.cnpg.io]
  kinds: [Cluster]
  workload: true
  owns: [Pod]
  ready: [condition=Ready, "jsonpath={.status.phase}=Cluster in healthy state", "jsonpath={[?@.readyInstances && @.readyInstances==$.spec.instances]}"]
  error:
    - jsonpath={[?@.phase && search(@.phase, 'unrecoverable|cannot proceed|cannot execute|Unable to create|[Ii]nvalid|Not enough disk|Extraction Error')]}
  paused:
    - jsonpath={.status.phase}=Waiting for user action
    - jsonpath={.metadata.annotations['cnpg.io/hibernation']}=on
    - jsonpath={.metadata.annotations['cnpg.io/reconciliationLoop']}=disabled
- groups: [postgresql.cnpg.io]
  kinds: [Database, DatabaseRole, Publication, Subscription]
  undatedErrors: true
  ready: ["jsonpath={.status.applied}=true"]
  error: ["jsonpath={.status.applied}=false"]

# Prometheus operator: pkg/apis/monitoring/v1
- groups: [monitoring.coreos.com]
  kinds: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
  workload: true
  owns: [StatefulSet]
  inputHash: prometheus-operator-input-hash
  ready: [condition=Reconciled, condition=Available, "jsonpath={[?@.updatedReplicas >= @.replicas]}"]
  error: [condition=Reconciled=False]
  paused: ["jsonpath={.spec.paused}=true", "jsonpath={.spec.replicas}=0"]

# External Secrets: apis/externalsecrets/v1
- groups: [external-secrets.io]
  kinds: [ExternalSecret]
  readyGeneration: syncedResourceVersion
  ignoresChanges:
    - jsonpath={.spec.refreshPolicy}=CreatedOnce
    - jsonpath={[?@.refreshInterval && (match(@.refreshInterval, '(0+[hms]?)+') && @.refreshPolicy!='OnChange')]}
  ready: [condition=Ready]
  error: [condition=Ready=False]
- groups: [external-secrets.io]
  kinds: [PushSecret, ClusterExternalSecret, SecretStore, ClusterSecretStore]
  readyGeneration: syncedResourceVersion
  ready: [condition=Ready]
  error: [condition=Ready=False]

# Gateway API: apis/v1. A new Gateway and a new class get their first conditions from the CRD's defaults.
- groups: [gateway.networking.k8s.io]
  kinds: [Gateway]
  ready: [condition=Programmed]
  error: [condition=Accepted=False, "jsonpath={.status.conditions[?@.type=='Programmed' && @.reason=='Invalid']}"]
  unreported: &waitingForController
    - jsonpath={.status.conditions[?(@.type=='Accepted' && @.status=='Unknown') && !@.observedGeneration]}
- groups: [gateway.networking.k8s.io]
  kinds: [GatewayClass]
  ready: [condition=Accepted]
  error: [condition=Accepted=False]
  unreported: *waitingForController
- groups: [gateway.networking.k8s.io]
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  ready: ["jsonpath={.status.parents[*].conditions[?@.type=='Accepted' && @.status=='True']}"]
  error: ["jsonpath={.status.parents[*].conditions[?(@.type=='Accepted' || @.type=='ResolvedRefs') && @.status=='False']}"]

# Crossplane: apis/pkg/v1, apis/apiextensions/v1, and crossplane-runtime for the managed resources of its providers
- groups: [pkg.crossplane.io]
  kinds: [Provider, Configuration, Function]
  ready: [condition=Installed, condition=Healthy]
  paused: &pausedByCrossplane ["jsonpath={.metadata.annotations['crossplane.io/paused']}=true"]
- groups: [apiextensions.crossplane.io]
  kinds: [CompositeResourceDefinition]
  ready: [condition=Established]
- groups: ["*.crossplane.io", "*.upbound.io"]
  only: ["jsonpath={.spec.forProvider}"]
  ready: [condition=Synced, condition=Ready]
  # A resource is also out of sync until another that it refers to is ready, which can take long.
  error: ["jsonpath={.status.conditions[?(@.type=='Synced' && @.status=='False') && (@.message && !search(@.message, 'cannot resolve references'))]}"]
  paused: *pausedByCrossplane

# KEDA: apis/keda/v1alpha1. Its condition Paused outlasts the pause, and also stands for one in a single direction, in which it goes on working.
- groups: [keda.sh]
  kinds: [ScaledObject, ScaledJob]
  ready: [condition=Ready]
  error: [condition=Ready=False]
  paused:
    - jsonpath={.metadata.annotations['autoscaling.keda.sh/paused']}=true
    - jsonpath={.metadata.annotations['autoscaling.keda.sh/paused-replicas']}

# Strimzi: api/kafka/model
- groups: [kafka.strimzi.io]
  kinds: [Kafka, KafkaConnect, KafkaMirrorMaker2, KafkaBridge]
  workload: true
  owns: [Deployment, Pod]
  reportsLate: true
  ready: [condition=Ready]
  error: &notReadyInStrimzi ["jsonpath={.status.conditions[?(@.type=='NotReady' && @.status=='True') && @.reason!='Creating']}", condition=Ready=False]
  paused: &pausedByStrimzi ["jsonpath={.metadata.annotations['strimzi.io/pause-reconciliation']}=true"]
- groups: [kafka.strimzi.io]
  kinds: [KafkaTopic, KafkaUser, KafkaConnector]
  ready: [condition=Ready]
  error: *notReadyInStrimzi
  paused: *pausedByStrimzi

# Knative: pkg/apis/serving/v1 and pkg/apis/eventing/v1. Ready is Unknown for as long as the work goes on.
# Its status has the pods' trouble too, and it owns the Deployments of revisions that no longer count.
- groups: [serving.knative.dev]
  kinds: [Service, Configuration]
  workload: true
  ready: [condition=Ready]
  error: [condition=Ready=False]
- groups: [serving.knative.dev, eventing.knative.dev]
  kinds: [Route, DomainMapping, Broker, Trigger]
  ready: [condition=Ready]
  error: [condition=Ready=False]

# ECK: pkg/apis. An Elasticsearch of one node is yellow for ever. status.version is the lowest among the pods, which wait for those of what they refer to.
- groups: [elasticsearch.k8s.elastic.co]
  kinds: [Elasticsearch]
  workload: true
  owns: [StatefulSet]
  ready: ["jsonpath={.status.phase}=Ready", "jsonpath={[?@.health=='green' || @.health=='yellow']}", &runsItsVersion "jsonpath={[?@.health && (!@.availableNodes || @.version==$.spec.version)]}"]
  failed: ["jsonpath={.status.phase}=Invalid"]
  error: ["jsonpath={.status.phase}=Stalled"]
  paused: &unmanagedByECK
    - jsonpath={.metadata.annotations['eck.k8s.elastic.co/managed']}=false
    - jsonpath={.metadata.annotations['eck.k8s.elastic.co/pause-orchestration']}=true
- groups: ["*.k8s.elastic.co"]
  kinds: [Kibana, ApmServer, EnterpriseSearch, Beat, Agent, Logstash]
  workload: true
  owns: [Deployment, StatefulSet, DaemonSet]
  ready: ["jsonpath={.status.health}=green", *runsItsVersion]
  paused: *unmanagedByECK

# Flux: pkg/apis/meta. An OCI HelmRepository is only a piece of configuration.
- groups: ["*.toolkit.fluxcd.io"]
  kinds: [GitRepository, OCIRepository, Bucket, HelmChart, HelmRelease, Kustomization, ImageRepository, ImagePolicy, ImageUpdateAutomation, Receiver]
  ready: [condition=Ready]
  failed: [condition=Stalled]
  error: [condition=FetchFailed]
  paused: ["jsonpath={.spec.suspend}=true"]
- groups: [source.toolkit.fluxcd.io]
  kinds: [HelmRepository]
  only: ["jsonpath={[?@.url && @.type!='oci']}"]
  ready: [condition=Ready]
  failed: [condition=Stalled]
  error: [condition=FetchFailed]
  paused: ["jsonpath={.spec.suspend}=true"]
