lockfileVersion: '9.0'

importers:

  .:
    dependencies:
      '@s/a':
        specifier: ^1.0.0
        version: 1.0.0
      host:
        specifier: ^2.0.0
        version: 2.0.0
      lib:
        specifier: workspace:*
        version: link:packages/group/lib
      old:
        specifier: npm:host@^1.0.0
        version: host@1.0.0
      plugin:
        specifier: ^1.0.0
        version: 1.0.0(host@2.0.0)
    devDependencies:
      unpublished:
        specifier: '1'
        version: 1.0.0

  packages/group/lib:
    dependencies:
      host:
        specifier: ^1.0.0
        version: 1.0.0
      plugin:
        specifier: ^1.0.0
        version: 1.0.0(host@1.0.0)

packages:

  '@s/a@1.0.0':
    resolution: {integrity: <@s/a@1.0.0>}

  host@1.0.0:
    resolution: {integrity: <host@1.0.0>}

  host@2.0.0:
    resolution: {integrity: <host@2.0.0>}
    engines: {node: '>=18'}

  plugin@1.0.0:
    resolution: {integrity: <plugin@1.0.0>}
    peerDependencies:
      host: '*'

snapshots:

  '@s/a@1.0.0':
    dependencies:
      host: 1.0.0

  host@1.0.0: {}

  host@2.0.0: {}

  plugin@1.0.0(host@1.0.0):
    dependencies:
      host: 1.0.0

  plugin@1.0.0(host@2.0.0):
    dependencies:
      host: 2.0.0
