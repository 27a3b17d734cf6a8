apiVersion: v2
name: scission
description: A functions platform in which a language is a WebAssembly file
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
