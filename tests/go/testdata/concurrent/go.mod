module example.test/concurrent

go 1.26
