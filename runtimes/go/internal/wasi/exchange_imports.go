package wasi

import "unsafe"

//go:wasmimport scission:concurrent/exchanges@1.0.0 subscribe
func exchangesSubscribe() uint32

//go:wasmimport scission:concurrent/exchanges@1.0.0 take-events
func exchangesTakeEvents(out *result)

//go:wasmimport scission:concurrent/exchanges@1.0.0 read
func exchangeRead(id uint32, out *result)

//go:wasmimport scission:concurrent/exchanges@1.0.0 respond
func exchangeRespond(id, status uint32, headers unsafe.Pointer, count, hasBody uint32, body *byte, length uint32, out *result)

//go:wasmimport scission:concurrent/exchanges@1.0.0 upgrade
func exchangeUpgrade(id uint32, headers unsafe.Pointer, count uint32, out *result)

//go:wasmimport scission:concurrent/exchanges@1.0.0 write
func exchangeWrite(id uint32, bytes *byte, length uint32) uint32

//go:wasmimport scission:concurrent/exchanges@1.0.0 finish
func exchangeFinish(id uint32)

//go:wasmimport scission:concurrent/exchanges@1.0.0 fail
func exchangeFail(id uint32, cause string)

//go:wasmimport scission:concurrent/exchanges@1.0.0 release
func exchangeRelease(id uint32)
