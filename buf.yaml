version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
  except:
    - SERVICE_SUFFIX # The services are named for what a plugin is: a Tool or a Transport.
breaking:
  use: [FILE]
