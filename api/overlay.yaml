# Hides from the code generator what would change a released Go signature. api.go has the other way to each.
overlay: 1.0.0
info: {title: Keep the Go API, version: 1.0.0}
actions:
  - target: $.paths['/releases/{version}'].put.parameters
    remove: true
  - target: $.paths['/clusters'].post.parameters
    remove: true
  - target: $.paths['/clusters/{id}'].patch.parameters
    remove: true
