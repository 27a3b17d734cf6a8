module example.test/containers

go 1.26
