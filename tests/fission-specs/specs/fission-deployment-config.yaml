apiVersion: fission.io/v1
kind: DeploymentConfig
name: shop
uid: 0b6f3c1e-52d4-4c7a-9d0e-7a1f2b3c4d5e
