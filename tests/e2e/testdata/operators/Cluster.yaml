- generation: 1
  to: ""
  writes:
  - afterMilliseconds: 12
    status:
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
  - afterMilliseconds: 14
    status:
      image: localhost/postgres:17.1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
  - afterMilliseconds: 1205
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      image: localhost/postgres:17.1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      writeService: web-rw
  - afterMilliseconds: 1258
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      image: localhost/postgres:17.1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      writeService: web-rw
  - afterMilliseconds: 1308
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      image: localhost/postgres:17.1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 1396
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has not been bootstrapped yet
        reason: BootstrapPending
        status: "False"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      image: localhost/postgres:17.1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 1665
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      image: localhost/postgres:17.1
      initializingPVC:
      - web-1
      instanceNames:
      - web-1
      instances: 1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 8505
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      danglingPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 8523
    image: localhost/postgres:17.1
    kind: Pod
    name: web-1
  - afterMilliseconds: 8563
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Setting up primary
      phaseReason: Creating primary instance web-1
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 8575
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 10432
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 10527
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 10632
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      writeService: web-rw
  - afterMilliseconds: 10902
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 19559
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Waiting for the instances to become active
      phaseReason: Some instances are not yet active. Please wait.
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 19709
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      jobCount: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Cluster in healthy state
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 19775
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.1
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.1
        majorVersion: 17
      phase: Cluster in healthy state
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
- generation: 2
  to: ""
  writes:
  - afterMilliseconds: 5
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Cluster in healthy state
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 92
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 137
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 145
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 2256
    deleted: true
    image: localhost/postgres:17.1
    kind: Pod
    name: web-1
  - afterMilliseconds: 2285
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      danglingPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 2298
    image: localhost/postgres:17.2
    kind: Pod
    name: web-1
  - afterMilliseconds: 2337
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 4241
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 4357
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 13326
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.1
        -> localhost/postgres:17.2'
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 13415
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Cluster in healthy state
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
- generation: 3
  to: ""
  writes:
  - afterMilliseconds: 25
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Cluster in healthy state
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 192
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 281
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 303
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 2471
    deleted: true
    image: localhost/postgres:17.2
    kind: Pod
    name: web-1
  - afterMilliseconds: 2496
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      danglingPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 2507
    image: localhost/postgres:17.3
    kind: Pod
    name: web-1
    unpullable: true
  - afterMilliseconds: 2539
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.3
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.3
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
- generation: 4
  to: ""
  writes:
  - afterMilliseconds: 10
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 3111
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 3542
    deleted: true
    image: localhost/postgres:17.3
    kind: Pod
    name: web-1
    unpullable: true
  - afterMilliseconds: 3576
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      danglingPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 3612
    image: localhost/postgres:17.2
    kind: Pod
    name: web-1
  - afterMilliseconds: 3676
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        failed:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 5540
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: No instances are present in the cluster to report a system ID.
        reason: NotFound
        status: "False"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 6013
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        replicating:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 14600
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster Is Not Ready
        reason: ClusterIsNotReady
        status: "False"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Primary instance is being restarted without a switchover
      phaseReason: 'the instance is using a different image: localhost/postgres:17.2
        -> localhost/postgres:17.3'
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
  - afterMilliseconds: 14665
    status:
      cloudNativePGCommitHash: none
      cloudNativePGOperatorHash: 6c1f75a8af0f38cea9d4b9085047588b307c8fcbe61bff204e73653ceb145541
      conditions:
      - message: Cluster has been bootstrapped
        reason: BootstrapCompleted
        status: "True"
        type: Initialized
      - message: A single, unique system ID was found across reporting instances.
        reason: Unique
        status: "True"
        type: ConsistentSystemID
      - message: Cluster is Ready
        reason: ClusterIsReady
        status: "True"
        type: Ready
      - message: Continuous archiving is working
        reason: ContinuousArchivingSuccess
        status: "True"
        type: ContinuousArchiving
      currentPrimary: web-1
      currentPrimaryTimestamp: "2027-01-04T22:25:00.265497Z"
      healthyPVC:
      - web-1
      image: localhost/postgres:17.2
      instanceNames:
      - web-1
      instances: 1
      instancesStatus:
        healthy:
        - web-1
      operatorCertificateFingerprint: 9321d6203f2d66e20389ce31050aa6f500dd1dae917b8e1de81b5ff6be58037b
      pgDataImageInfo:
        image: localhost/postgres:17.2
        majorVersion: 17
      phase: Cluster in healthy state
      pvcCount: 1
      readService: web-r
      readyInstances: 1
      selector: cnpg.io/cluster=web,cnpg.io/podRole=instance
      switchReplicaClusterStatus: {}
      systemID: "7727082082226380816"
      targetPrimary: web-1
      targetPrimaryTimestamp: "2027-01-04T22:24:51.002271Z"
      timelineID: 1
      writeService: web-rw
