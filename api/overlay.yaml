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
  - target: $.paths.*.*.parameters[?(@['$ref'] == '#/components/parameters/ProposeParam')]
    remove: true
  - target: $.paths.*.*.parameters[?(@['$ref'] == '#/components/parameters/CommentParam')]
    remove: true

  # A reply that may be a proposal keeps the type that it had.
  - target: $.components.responses.*.content.*.schema.properties.data.anyOf
    remove: true
  - target: $.components.responses.SavedSettingsReply.content.*.schema.properties.data
    update: {$ref: "#/components/schemas/SavedSettings"}
  - target: $.components.responses.AppliedReply.content.*.schema.properties.data
    update: {$ref: "#/components/schemas/Applied"}
  - target: $.components.responses.SavedValueSetReply.content.*.schema.properties.data
    update: {$ref: "#/components/schemas/SavedValueSet"}
  - target: $.components.responses.StartedRolloutReply.content.*.schema.properties.data
    update: {$ref: "#/components/schemas/StartedRollout"}
  - target: $.components.responses.SavedOverlayReply.content.*.schema.properties.data
    update: {$ref: "#/components/schemas/SavedOverlay"}
  - target: $.components.responses.SavedOverlaysReply.content.*.schema.properties.data
    update: {$ref: "#/components/schemas/SavedOverlays"}
  - target: $.paths.*.*.responses[?(@['$ref'] == '#/components/responses/ChangedClusterReply')]
    update: {$ref: "#/components/responses/ClusterReply"}
  - target: $.paths.*.*.responses[?(@['$ref'] == '#/components/responses/DoneOrProposedReply')]
    update: {$ref: "#/components/responses/EmptyReply"}
  - target: $.paths.*.*.responses[?(@['$ref'] == '#/components/responses/ChangedAutoscalerConfigReply')]
    update: {$ref: "#/components/responses/AutoscalerConfigReply"}
  - target: $.components.responses['ChangedClusterReply','DoneOrProposedReply','ChangedAutoscalerConfigReply']
    remove: true
