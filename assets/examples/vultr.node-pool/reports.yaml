# An autoscaled pool that runs only the pods that tolerate its taints.
clusterId: prod
label: reports
plan: vc2-4c-8gb
nodeQuantity: 1
tag: analytics
autoScaler: true
minNodes: 1
maxNodes: 2
labels:
  role: reports
  example.com/team: data
taints:
  - { key: dedicated, value: reports, effect: NoExecute }
  - { key: memory, value: high, effect: NoSchedule }
