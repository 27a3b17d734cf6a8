module example.test/websockets

go 1.26
