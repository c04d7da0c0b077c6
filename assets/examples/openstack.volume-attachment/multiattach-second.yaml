# The same volume on the second server. The two need no ordering: each waits for its turn.
instanceId: app-2
volumeId: shared-1
multiattach: true
