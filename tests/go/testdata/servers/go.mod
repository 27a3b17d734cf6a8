module example.test/servers

go 1.26
