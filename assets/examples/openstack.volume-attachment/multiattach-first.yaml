# A volume of a multiattach type, on the first of two servers.
instanceId: app-1
volumeId: shared-1
multiattach: true
