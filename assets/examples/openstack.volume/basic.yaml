name: reports
size: 10
description: Monthly exports
