name: db-1-before-upgrade
volumeId: db-1-data
tags: [manual]
