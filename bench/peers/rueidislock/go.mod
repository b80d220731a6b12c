module rueidislock-driver

go 1.27.0

require github.com/redis/rueidis v1.0.80

require golang.org/x/sys v0.51.0 // indirect
