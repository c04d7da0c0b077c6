# A web tier over two zones that follows its load, behind both kinds of balancer.
name: shop
folderId: production
description: The shop's web servers
labels: {service: shop}
serviceAccountId: group-manager
scalePolicy:
  autoScale:
    initialSize: 2
    minZoneSize: 1
    maxSize: 6
    cpuUtilizationTarget: 70
    measurementDuration: 60
    warmupDuration: 30
    stabilizationDuration: 300
    customRules:
      - ruleType: WORKLOAD
        metricType: GAUGE
        metricName: checkout.queue
        target: 12.5
        labels: {shop: main}
        service: custom
allocationPolicy:
  zones: [ru-central1-b, ru-central1-a]
deployPolicy: {maxUnavailable: 0, maxExpansion: 2, startupDuration: 10, strategy: proactive}
healthChecks:
  - httpOptions: [{port: 80, path: /healthz}]
    interval: 5
    timeout: 2
    unhealthyThreshold: 3
  - tcpOptions: {port: 22}
maxCheckingHealthDuration: 300
loadBalancer:
  targetGroupName: shop-l4
applicationLoadBalancer:
  targetGroupName: shop-l7
  targetGroupDescription: Backends of shop.example.com
  targetGroupLabels: {service: shop}
  maxOpeningTrafficDuration: 600
instanceTemplate:
  name: shop-{instance.index}
  hostname: shop-{instance.index}
  description: A web server of the shop
  serviceAccountId: app-node
  platformId: standard-v3
  resources: {cores: 2, memory: 4}
  schedulingPolicy: {preemptible: true}
  bootDisk:
    initializeParams: {imageId: debian-12, type: network-ssd}
  secondaryDisks:
    - deviceName: cache
      initializeParams: {description: Thumbnails}
  networkInterfaces:
    - subnetIds: [default-ru-central1-b, default-ru-central1-a]
      securityGroupIds: [web, default-sg]
      nat: true
      dnsRecords:
        - {fqdn: "shop-{instance.index}.internal.", ttl: 300, ptr: true}
  metadata:
    user-data: |
      #cloud-config
      packages: [nginx]
