name: uploads
sizeInGb: 100
type: b_ssd
iops: 15000
