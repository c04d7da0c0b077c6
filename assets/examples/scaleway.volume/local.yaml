name: spool
sizeInGb: 10
type: l_ssd
zone: nl-ams-1
