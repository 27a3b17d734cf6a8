module example.test/gin

go 1.26
