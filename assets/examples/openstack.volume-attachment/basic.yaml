# One volume on one server. Names and ids both work.
instanceId: app-1
volumeId: scratch-1
