openapi: 3.0.3
info:
  title: cloudpilot-console
  version: "1"
  license: {name: Apache-2.0}
  description: |
    Keeps each cluster's Pre Run and Post Run, and hands out the commands that install the autoscaler charts.

    Every JSON reply, errors included, is `{code, message, data}`, and success is always 200. Errors are
    400 (malformed, or an unknown field), 401, 403, 404, 409 (conflict), 413 (too large), 422 (invalid content),
    429 (try again), 501 (not in this product), 503 (the database is away) and 504 (the request took too long).
    Lists are `data.items`; pass `data.nextCursor` as `cursor` for the next page.
servers:
  - url: /api/v1
security:
  - apiKey: []
  - bearer: []
tags:
  - {name: Clusters}
  - {name: Settings}
  - name: Value sets
    description: |
      Helm values for every cluster that a selector matches. Each change is checked against every cluster that it reaches.
      An error in any of them is 422, with the findings in `data`. A key that is limited to one cluster changes no set.
      A key with a selector changes only the sets whose selectors lie within its own.

      With `Accept: application/x-ndjson`, a change that checks clusters sends lines of `{"progress": {"checked": 40, "total": 1000}}`,
      and then the usual envelope as its last line. The HTTP status is then 200, and the envelope's `code` has the outcome.
  - name: Rollouts
    description: |
      A release, or a change of a value set, that reaches clusters stage by stage and halts at the first failure.
      A key that is limited to one cluster sees none, and one with a selector those that it could have started.
  - name: Approvals
    description: |
      A rule protects the clusters that its selector matches. A change that reaches one is 409, with `data.approvalRequired`.
      Repeat it with `?propose=true`. It is then checked and kept, and takes effect when another person approves it.
  - {name: Overlays, description: Each change is a new settings revision.}
  - {name: Autoscaler, description: Each change is a new settings revision.}
  - {name: Commands, description: Each returns shell text to paste. Getting a command changes nothing.}
  - {name: Releases}
  - {name: Files, description: "The fleet as the files of a folder, and other changes of many clusters."}
  - {name: Access}
  - name: Webhooks
    description: |
      For admins. A receiver gets `{type, timestamp, text, data}`, signed as the Standard Webhooks specification says, at least once.
  - name: Terraform
    description: |
      What the vendor's Terraform provider calls besides. The console stores these configurations, and nothing acts on them.
      The provider's lists of node pools, node classes, workloads, policies and schedules are always empty, and writing to one is 501.
  - name: Installer
    description: |
      What a command calls; other programs have no use for these. The runner posts JSON, and gets the usual envelope.
      The shell installer posts multipart forms, and gets lines of `word value`, between the lines `cloudpilot-console/1`
      and `end`. With `Accept: text/plain` an error takes that form too, as `error` lines.

paths:
  /clusters:
    get:
      tags: [Clusters]
      operationId: listClusters
      summary: List clusters
      parameters:
        - {name: search, in: query, description: "Text to look for in the name, region, account and ID.", schema: {type: string}}
        - {name: provider, in: query, schema: {$ref: "#/components/schemas/Provider"}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Selector"
        - name: condition
          in: query
          description: A condition that they have, or `any` for all that need attention.
          schema: {type: string, example: pending}
        - name: sort
          in: query
          description: |
            `name` unless given. `attention` starts with the gravest condition, `seen` with those seen never or longest ago,
            and `provider` goes on by region. A leading `-` reverses it. A cursor is valid only with the same sort.
          schema: {type: string, example: -seen}
        - {name: total, in: query, description: Also count the clusters on all pages., schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/ClusterPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Clusters]
      operationId: addCluster
      summary: Add a cluster
      description: |
        The same request again is 200. Other optional fields or labels for a cluster that exists are 409.
        It is checked against the value sets that it gets. An error is 422 if it has labels, and a warning otherwise.
      parameters:
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewCluster"}}
      responses:
        "200": {$ref: "#/components/responses/ChangedClusterReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Clusters]
      operationId: getCluster
      summary: Get a cluster
      responses:
        "200": {$ref: "#/components/responses/ClusterReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    patch:
      tags: [Clusters]
      operationId: changeCluster
      summary: Change a cluster's optional fields and labels
      description: |
        An edit leaves `revision` as it is. It makes copied commands stale, unless it changes only labels that give the
        cluster no other values. It is checked against the cluster's value sets, and an error is 422.
      parameters:
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ClusterPatch"}}
      responses:
        "200": {$ref: "#/components/responses/ChangedClusterReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    delete:
      tags: [Clusters]
      operationId: deleteCluster
      summary: Delete a record with its settings and runs, and revoke its keys and commands
      parameters:
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/DoneOrProposedReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/edits:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Clusters]
      operationId: listClusterEdits
      summary: List the edits of a cluster's record, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/ClusterEditPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/binding:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    delete:
      tags: [Clusters]
      operationId: unbindCluster
      summary: Free a record from its Kubernetes cluster, and forget what was seen there
      parameters:
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/DoneOrProposedReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/retry:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    post:
      tags: [Clusters]
      operationId: retryCluster
      summary: Let the agent try again a change that failed or was rolled back
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/agent:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    delete:
      tags: [Clusters]
      operationId: forgetAgent
      summary: Forget an agent that was removed, so that the cluster is not silent
      description: Revoking its key does the same. An agent that reports again is back.
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /fleet:
    get:
      tags: [Clusters]
      operationId: getFleet
      summary: Count clusters by condition and by installed version
      parameters: [{$ref: "#/components/parameters/Selector"}]
      responses:
        "200": {$ref: "#/components/responses/FleetReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /runs:
    get:
      tags: [Clusters]
      operationId: listAllRuns
      summary: List the runs of all clusters, newest first
      parameters:
        - name: status
          in: query
          description: "`running`, `stalled`, `succeeded`, `failed` or `planned`."
          schema: {type: string}
        - {name: cluster_id, in: query, description: Only this cluster's runs., schema: {type: string, format: uuid}}
        - $ref: "#/components/parameters/Selector"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/RunPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/runs:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Clusters]
      operationId: listRuns
      summary: List a cluster's runs, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/RunPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /clusters/{id}/setting:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Settings]
      operationId: getSettings
      summary: Get the settings
      responses:
        "200": {$ref: "#/components/responses/SettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Settings]
      operationId: saveSettings
      summary: Merge fields into the settings
      description: A save that changes nothing makes no revision. A finding of severity `error` makes it 422.
      parameters:
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SettingsDraft"}}
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/check:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    post:
      tags: [Settings]
      operationId: checkSettings
      summary: Check a draft, and preview the values of a fresh install
      description: It saves nothing, and is 200 even with errors. It is 429 while too many checks are waiting.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SettingsDraft"}}
      responses:
        "200": {$ref: "#/components/responses/CheckReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/values/{component}:
    parameters: [{$ref: "#/components/parameters/ClusterID"}, {$ref: "#/components/parameters/ComponentParam"}]
    get:
      tags: [Settings]
      operationId: getInstallValues
      summary: Download the values file that a fresh install would pass, for Argo CD or Flux
      description: It is 422 if the saved values cannot be read, or if they or one of the installer's inputs are known only to a run.
      responses:
        "200": {$ref: "#/components/responses/YAMLReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/values/{component}/defaults:
    parameters: [{$ref: "#/components/parameters/ClusterID"}, {$ref: "#/components/parameters/ComponentParam"}]
    get:
      tags: [Settings]
      operationId: getDefaultValues
      summary: Download the target chart's own values.yaml, with its comments
      responses:
        "200": {$ref: "#/components/responses/YAMLReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/na-values:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Settings]
      operationId: getNAValues
      summary: Get the Node Autoscaler's stored values as raw text
      responses:
        "200": {$ref: "#/components/responses/TextReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Settings]
      operationId: saveNAValues
      summary: Save the request body as the Node Autoscaler's stored values, whatever its content type
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody: {$ref: "#/components/requestBodies/ValuesText"}
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/wa-values:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Settings]
      operationId: getWAValues
      summary: Get the Workload Autoscaler's stored values as raw text
      responses:
        "200": {$ref: "#/components/responses/TextReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Settings]
      operationId: saveWAValues
      summary: Save the request body as the Workload Autoscaler's stored values, whatever its content type
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody: {$ref: "#/components/requestBodies/ValuesText"}
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/pre-run:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Settings]
      operationId: getPreRun
      summary: Get Pre Run as raw text
      responses:
        "200": {$ref: "#/components/responses/TextReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Settings]
      operationId: savePreRun
      summary: Save the request body as Pre Run, whatever its content type
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody: {$ref: "#/components/requestBodies/ShellText"}
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/post-run:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Settings]
      operationId: getPostRun
      summary: Get Post Run as raw text
      responses:
        "200": {$ref: "#/components/responses/TextReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Settings]
      operationId: savePostRun
      summary: Save the request body as Post Run, whatever its content type
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody: {$ref: "#/components/requestBodies/ShellText"}
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/revisions:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Settings]
      operationId: listRevisions
      summary: List revisions, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/RevisionPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/revisions/{revision}/restore:
    parameters:
      - $ref: "#/components/parameters/ClusterID"
      - {name: revision, in: path, required: true, schema: {type: integer, format: int64}}
    get:
      tags: [Settings]
      operationId: previewRestore
      summary: List what restoring a revision would change, and save nothing
      responses:
        "200": {$ref: "#/components/responses/RestorePreviewReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Settings]
      operationId: restoreRevision
      summary: Save an earlier revision's settings as a new revision
      description: Every setting goes back, and so do the overlays and the cluster autoscaler's settings. The reply's `changes` lists what differs.
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/setting/revisions/{revision}/restore/pre-run:
    parameters:
      - $ref: "#/components/parameters/ClusterID"
      - {name: revision, in: path, required: true, schema: {type: integer, format: int64}}
    post:
      tags: [Settings]
      operationId: restorePreRun
      summary: Save an earlier revision's Pre Run as a new revision, and leave the rest as it is
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/SavedSettingsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /value-sets:
    get:
      tags: [Value sets]
      operationId: listValueSets
      summary: List value sets by name
      description: A key that is limited to one cluster gets the sets that its cluster has. One with a selector gets those of its clusters, and its own.
      parameters:
        - {name: deleted, in: query, description: "List the deleted sets, which can be restored.", schema: {type: boolean}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/ValueSetPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /value-sets/{name}:
    parameters: [{$ref: "#/components/parameters/ValueSetName"}]
    get:
      tags: [Value sets]
      operationId: getValueSet
      summary: Get a value set
      responses:
        "200": {$ref: "#/components/responses/ValueSetReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Value sets]
      operationId: saveValueSet
      summary: Add a value set, or replace the whole of it
      description: A set that is equal gets no new revision.
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ValueSetDraft"}}
      responses:
        "200": {$ref: "#/components/responses/SavedValueSetReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    delete:
      tags: [Value sets]
      operationId: deleteValueSet
      summary: Take a value set from its clusters
      description: The deletion is checked like any change, and is a revision. The earlier ones can still be restored.
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/SavedValueSetReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /value-sets/{name}/revisions:
    parameters: [{$ref: "#/components/parameters/ValueSetName"}]
    get:
      tags: [Value sets]
      operationId: listValueSetRevisions
      summary: List a value set's revisions, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/ValueSetRevisionPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /value-sets/{name}/revisions/{revision}/restore:
    parameters:
      - $ref: "#/components/parameters/ValueSetName"
      - {name: revision, in: path, required: true, schema: {type: integer, format: int64}}
    get:
      tags: [Value sets]
      operationId: previewValueSetRestore
      summary: List what restoring a revision would change in the set, and save nothing
      responses:
        "200": {$ref: "#/components/responses/RestorePreviewReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Value sets]
      operationId: restoreValueSet
      summary: Save an earlier revision as a new one, also of a deleted set
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/SavedValueSetReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /rollouts:
    get:
      tags: [Rollouts]
      operationId: listRollouts
      summary: List rollouts, newest first
      description: Their stages have counts, and name no clusters.
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/RolloutStatus"}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/RolloutPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Rollouts]
      operationId: startRollout
      summary: Check a change against every cluster, and start to roll it out
      description: |
        An error in any cluster is 422, with the findings in `data`. Another rollout that changes the same thing on one of its
        clusters is 409. Progress is sent as for a value set.
      parameters:
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewRollout"}}
      responses:
        "200": {$ref: "#/components/responses/StartedRolloutReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rollouts/{rollout}:
    parameters: [{$ref: "#/components/parameters/RolloutID"}]
    get:
      tags: [Rollouts]
      operationId: getRollout
      summary: Get a rollout, with each stage's progress
      responses:
        "200": {$ref: "#/components/responses/RolloutReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rollouts/{rollout}/clusters:
    parameters: [{$ref: "#/components/parameters/RolloutID"}]
    get:
      tags: [Rollouts]
      operationId: listRolloutClusters
      summary: List a rollout's clusters, by stage and name
      parameters:
        - {name: stage, in: query, description: "Only those of one stage, from 1.", schema: {type: integer, minimum: 1}}
        - {name: state, in: query, schema: {$ref: "#/components/schemas/RolloutClusterState"}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/RolloutClusterPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rollouts/{rollout}/clusters/{id}/skip:
    parameters: [{$ref: "#/components/parameters/RolloutID"}, {$ref: "#/components/parameters/ClusterID"}]
    post:
      tags: [Rollouts]
      operationId: skipRolloutCluster
      summary: Go on without one cluster
      responses:
        "200": {$ref: "#/components/responses/RolloutReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rollouts/{rollout}/pause:
    parameters: [{$ref: "#/components/parameters/RolloutID"}]
    post:
      tags: [Rollouts]
      operationId: pauseRollout
      summary: Give no more clusters their turn
      description: Those that have had it go on.
      responses:
        "200": {$ref: "#/components/responses/RolloutReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rollouts/{rollout}/resume:
    parameters: [{$ref: "#/components/parameters/RolloutID"}]
    post:
      tags: [Rollouts]
      operationId: resumeRollout
      summary: Go on after a pause, at a manual stage, or after a halt
      description: Clusters that failed are tried again.
      responses:
        "200": {$ref: "#/components/responses/RolloutReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rollouts/{rollout}/abort:
    parameters: [{$ref: "#/components/parameters/RolloutID"}]
    post:
      tags: [Rollouts]
      operationId: abortRollout
      summary: End a rollout
      description: Every cluster gets a value set as it was. For a release, `moved` has the clusters that got it.
      responses:
        "200": {$ref: "#/components/responses/RolloutReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /approval-rules:
    get:
      tags: [Approvals]
      operationId: listApprovalRules
      summary: List the rules by name
      responses:
        "200": {$ref: "#/components/responses/ApprovalRulePageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /approval-rules/{name}:
    parameters:
      - {name: name, in: path, required: true, description: The rule's name., schema: {type: string}}
    get:
      tags: [Approvals]
      operationId: getApprovalRule
      summary: Get a rule
      responses:
        "200": {$ref: "#/components/responses/ApprovalRuleReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Approvals]
      operationId: saveApprovalRule
      summary: Add a rule, or replace its selector
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ApprovalRuleDraft"}}
      responses:
        "200": {$ref: "#/components/responses/ApprovalRuleReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    delete:
      tags: [Approvals]
      operationId: deleteApprovalRule
      summary: Delete a rule
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /proposals:
    get:
      tags: [Approvals]
      operationId: listProposals
      summary: List proposals, newest first
      description: A list leaves out their changes, findings and clusters.
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/ProposalStatus"}}
        - {name: clusterID, in: query, description: Only those that reach this cluster., schema: {type: string, format: uuid}}
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/ProposalPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /proposals/{id}:
    parameters: [{$ref: "#/components/parameters/ProposalID"}]
    get:
      tags: [Approvals]
      operationId: getProposal
      summary: Get a proposal, with its diffs, its findings and the clusters that it reaches
      responses:
        "200": {$ref: "#/components/responses/ProposalReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /proposals/{id}/approve:
    parameters: [{$ref: "#/components/parameters/ProposalID"}]
    post:
      tags: [Approvals]
      operationId: approveProposal
      summary: Check a proposal again, and make its change
      description: |
        Its author is 403, and so is anyone who may not make that change. One that is decided, or whose base has changed,
        is 409. An error in the new check is 422, with the findings in `data`. Progress is sent as for a value set.
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DecisionDraft"}}
      responses:
        "200": {$ref: "#/components/responses/ProposalReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /proposals/{id}/reject:
    parameters: [{$ref: "#/components/parameters/ProposalID"}]
    post:
      tags: [Approvals]
      operationId: rejectProposal
      summary: Reject a proposal, or withdraw your own
      requestBody:
        content:
          application/json: {schema: {$ref: "#/components/schemas/DecisionDraft"}}
      responses:
        "200": {$ref: "#/components/responses/ProposalReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /clusters/{id}/node-overlays:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Overlays]
      operationId: listOverlays
      summary: List the NodeOverlays by name
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/OverlayPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Overlays]
      operationId: importOverlays
      summary: Add or replace the NodeOverlays in a manifest, all or none
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/yaml: {schema: {type: string, format: binary}}
      responses:
        "200": {$ref: "#/components/responses/SavedOverlaysReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/node-overlays/{name}:
    parameters: [{$ref: "#/components/parameters/ClusterID"}, {name: name, in: path, required: true, schema: {type: string}}]
    get:
      tags: [Overlays]
      operationId: getOverlay
      summary: Get a NodeOverlay
      responses:
        "200": {$ref: "#/components/responses/OverlayReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Overlays]
      operationId: putOverlay
      summary: Add or replace a NodeOverlay
      description: What the CRD or Karpenter would refuse is 422, with `data.findings`.
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/OverlayDraft"}}
      responses:
        "200": {$ref: "#/components/responses/SavedOverlayReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    delete:
      tags: [Overlays]
      operationId: deleteOverlay
      summary: Delete a NodeOverlay
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      responses:
        "200": {$ref: "#/components/responses/SavedOverlaysReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/node-overlay-manifest:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Overlays]
      operationId: exportOverlays
      summary: Download the NodeOverlays as a manifest
      responses:
        "200": {$ref: "#/components/responses/YAMLReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/node-overlay-preview:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    post:
      tags: [Overlays]
      operationId: previewOverlays
      summary: Say what the NodeOverlays would make of an instance
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/Instance"}}
      responses:
        "200": {$ref: "#/components/responses/OverlayOutcomeReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/autoscaler-config:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Autoscaler]
      operationId: getAutoscalerConfig
      summary: Get the cluster autoscaler's settings
      responses:
        "200": {$ref: "#/components/responses/AutoscalerConfigReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    patch:
      tags: [Autoscaler]
      operationId: patchAutoscalerConfig
      summary: Merge fields into them
      parameters:
        - $ref: "#/components/parameters/BaseRevision"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/AutoscalerPatch"}}
      responses:
        "200": {$ref: "#/components/responses/ChangedAutoscalerConfigReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/autoscaler-config/values:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Autoscaler]
      operationId: getAutoscalerValues
      summary: Download them as values for the cluster-autoscaler chart
      description: It is 422 for a Scaleway cluster.
      responses:
        "200": {$ref: "#/components/responses/YAMLReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/autoscaler-config/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getAutoscalerCommand
      summary: The command that sends the cluster autoscaler's settings to Scaleway
      description: It needs `SCW_SECRET_KEY`, and no kube context.
      parameters:
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /commands/{kind}:
    get:
      tags: [Commands]
      operationId: getCommandParts
      summary: A command as data, for a client that runs it with its own runner
      description: This is what `cloudpilot-console run` calls. It takes the same role as the route that gives the command's text.
      parameters:
        - name: kind
          in: path
          required: true
          description: "`connect`, `install-na`, `install-wa`, `upgrade`, `auto-upgrade`, `status`, `adopt`, `rollback`, `autoscaler-config` or `uninstall`."
          schema: {type: string}
        - {name: cluster_id, in: query, description: "For every kind but `connect`.", schema: {type: string}}
        - {name: provider, in: query, description: "For `connect`.", schema: {$ref: "#/components/schemas/Provider"}}
        - {name: cluster_name, in: query, description: "For `connect`.", schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/CommandPartsReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /agent/sh:
    get:
      tags: [Commands]
      operationId: getConnectCommand
      summary: The command that registers and binds the cluster of the current kube context
      description: It is good for 15 minutes at most.
      parameters:
        - {name: provider, in: query, required: true, schema: {$ref: "#/components/schemas/Provider"}}
        - {name: cluster_name, in: query, required: true, schema: {type: string}}
        - {name: disable_workload_uploading, in: query, description: "Ignored: the console uploads no workloads.", schema: {type: string}}
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rebalance/clusters/{id}/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getNodeAutoscalerCommand
      summary: The command that installs the Node Autoscaler (AWS, Azure and GCP)
      parameters:
        - $ref: "#/components/parameters/ExpectedProvider"
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /workloadautoscaler/sh:
    get:
      tags: [Commands]
      operationId: getWorkloadAutoscalerCommand
      summary: The command that installs the Workload Autoscaler
      parameters:
        - name: cluster_id
          in: query
          description: Without it, the command finds the record that is bound to the current kube context, and is good for 15 minutes at most.
          schema: {type: string}
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/upgrade/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getUpgradeCommand
      summary: The command that upgrades what is installed
      description: It goes through each published minor, and reapplies the settings to a component that is current.
      parameters:
        - $ref: "#/components/parameters/ExpectedProvider"
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/auto-upgrade/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getAutoUpgradeCommand
      summary: The command that upgrades what is installed and keeps its live values
      description: It runs neither Pre Run nor Post Run. It is 422 unless `autoUpgrade` is set.
      parameters:
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/status/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getStatusCommand
      summary: The command that reports the live versions, readiness and drift
      description: It runs Pre Run, changes nothing, and exits 0 if it could look.
      parameters:
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/adopt/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getAdoptCommand
      summary: The command that brings existing Helm releases under the record
      description: It records where they are and stores their values, and changes nothing in the cluster.
      parameters:
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/rollback/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getRollbackCommand
      summary: The command that returns to the charts and values from before the last run that changed them
      description: It leaves the CRDs alone.
      parameters:
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/install-agent/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getInstallAgentCommand
      summary: The lines that make the agent's key and its Secret, and install its chart
      description: They hold no key or token, and do not expire. They read an admin's key from `CONSOLE_API_KEY`.
      parameters:
        - $ref: "#/components/parameters/Format"
        - {name: apply, in: query, description: Give the agent the rights to apply., schema: {type: boolean}}
        - name: image
          in: query
          description: "The console's image, with a tag or a digest. Default: `CONSOLE_AGENT_IMAGE`, or else the lines read `AGENT_IMAGE`."
          schema: {type: string}
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /clusters/{id}/uninstall/sh:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Commands]
      operationId: getUninstallCommand
      summary: The command that removes both autoscalers
      description: It refuses while the Node Autoscaler has NodeClaims.
      parameters:
        - $ref: "#/components/parameters/ExpectedProvider"
        - $ref: "#/components/parameters/Format"
        - $ref: "#/components/parameters/TTL"
      responses:
        "200": {$ref: "#/components/responses/CommandReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /export:
    get:
      tags: [Files]
      operationId: exportFleet
      summary: Get all records, settings and value sets as files
      description: |
        They are read at one moment, and the same fleet gives the same bytes. The files may hold secrets, and a viewer
        is refused. A key that is limited to a cluster gets that cluster alone, and one with a selector its own clusters
        and sets. Past 10,000 clusters or 32 MiB it is 413.
      responses:
        "200": {$ref: "#/components/responses/ExportReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /apply:
    post:
      tags: [Files]
      operationId: applyFiles
      summary: Make the console agree with files
      description: |
        The change is checked as a whole, and stored wholly or not at all. What is equal makes no revision.
        A finding of severity `error` makes it 422, and `data` is then an `Applied` too. The body may have 48 MiB.
      parameters:
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/FilesToApply"}}
      responses:
        "200": {$ref: "#/components/responses/AppliedReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /apply/settings:
    post:
      tags: [Files]
      operationId: applySettings
      summary: Merge the same fields into the settings of many clusters
      description: |
        All of them change or none. A finding of severity `error` makes it 422, and `data` is then an `Applied` too.
      parameters:
        - $ref: "#/components/parameters/DryRunParam"
        - $ref: "#/components/parameters/Force"
        - $ref: "#/components/parameters/ProposeParam"
        - $ref: "#/components/parameters/CommentParam"
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/SettingsToApply"}}
      responses:
        "200": {$ref: "#/components/responses/AppliedReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /releases:
    get:
      tags: [Releases]
      operationId: listReleases
      summary: List releases, highest version first and samples last
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/ReleasePageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /releases/{version}:
    parameters: [{$ref: "#/components/parameters/Version"}]
    get:
      tags: [Releases]
      operationId: getRelease
      summary: Get a release
      responses:
        "200": {$ref: "#/components/responses/ReleaseReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    put:
      tags: [Releases]
      operationId: publishRelease
      summary: Download a release's charts and publish it
      description: The same request again is 200 and downloads nothing. Other content for a published version is 409.
      parameters:
        - name: dryRun
          in: query
          description: Download the charts, return the findings and the impact, and publish nothing. In Go, pass `api.DryRun`.
          schema: {type: boolean}
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewRelease"}}
      responses:
        "200": {$ref: "#/components/responses/PublishedReleaseReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    patch:
      tags: [Releases]
      operationId: changeRelease
      summary: Promote or withdraw a release, or undo either
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/ReleaseChange"}}
      responses:
        "200": {$ref: "#/components/responses/ReleaseReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /releases/{version}/impact:
    parameters: [{$ref: "#/components/parameters/Version"}]
    get:
      tags: [Releases]
      operationId: getReleaseImpact
      summary: List the clusters that would gain an error or a warning under a release
      description: "Clusters with overlays come first, then those with a Pre Run, then the rest. A page ends at `limit` affected clusters or after 20 seconds, so it may be empty and still have a `nextCursor`."
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/ImpactPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /keys:
    get:
      tags: [Access]
      operationId: listKeys
      summary: List the keys that have not been revoked, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/KeyPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Access]
      operationId: createKey
      summary: Make a key
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewKey"}}
      responses:
        "200": {$ref: "#/components/responses/KeyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /keys/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    delete:
      tags: [Access]
      operationId: revokeKey
      summary: Revoke a key and every command that it asked for
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /audit:
    get:
      tags: [Access]
      operationId: listAuditEvents
      summary: List who did what, newest first
      description: An event has to match every filter that is given.
      parameters:
        - $ref: "#/components/parameters/AuditPerson"
        - $ref: "#/components/parameters/AuditCluster"
        - $ref: "#/components/parameters/AuditClusterID"
        - $ref: "#/components/parameters/AuditAction"
        - $ref: "#/components/parameters/AuditSince"
        - $ref: "#/components/parameters/AuditUntil"
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/AuditPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /audit/export:
    get:
      tags: [Access]
      operationId: exportAuditEvents
      summary: Export every event that matches as JSON lines, newest first
      description: >-
        Each line is an `AuditEvent`. If the export fails after it has begun, or takes over 10 minutes, its last line is an
        `AuditExportFailure` and the transfer is broken off.
      parameters:
        - $ref: "#/components/parameters/AuditPerson"
        - $ref: "#/components/parameters/AuditCluster"
        - $ref: "#/components/parameters/AuditClusterID"
        - $ref: "#/components/parameters/AuditAction"
        - $ref: "#/components/parameters/AuditSince"
        - $ref: "#/components/parameters/AuditUntil"
      responses:
        "200":
          description: One event on each line.
          content:
            application/jsonl:
              schema:
                oneOf: [{$ref: "#/components/schemas/AuditEvent"}, {$ref: "#/components/schemas/AuditExportFailure"}]
        default: {$ref: "#/components/responses/ErrorReply"}
  /audit/{event}:
    parameters:
      - {name: event, in: path, required: true, description: The event's ID., schema: {type: string}}
    get:
      tags: [Access]
      operationId: getAuditEvent
      summary: Get one event, with its diff
      responses:
        "200": {$ref: "#/components/responses/AuditEntryReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /webhooks:
    get:
      tags: [Webhooks]
      operationId: listWebhooks
      summary: List the webhooks, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/WebhookPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Webhooks]
      operationId: createWebhook
      summary: Add a webhook
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NewWebhook"}}
      responses:
        "200": {$ref: "#/components/responses/WebhookReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /webhooks/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      tags: [Webhooks]
      operationId: getWebhook
      summary: Get a webhook
      responses:
        "200": {$ref: "#/components/responses/WebhookReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    delete:
      tags: [Webhooks]
      operationId: deleteWebhook
      summary: Delete a webhook, and stop its deliveries
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /webhooks/{id}/deliveries:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      tags: [Webhooks]
      operationId: listDeliveries
      summary: List a webhook's deliveries of the last 14 days, newest first
      parameters:
        - $ref: "#/components/parameters/Cursor"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200": {$ref: "#/components/responses/DeliveryPageReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /webhooks/{id}/test:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      tags: [Webhooks]
      operationId: testWebhook
      summary: Send a test
      description: It queues an event of the type `webhook.test`, which is tried once. The list of deliveries has the outcome.
      responses:
        "200": {$ref: "#/components/responses/DeliveryReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /costs/clusters/{id}/summary:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Terraform]
      operationId: getSummary
      summary: Say whether a cluster needs an upgrade
      description: It is 404 until the record is bound, so that the provider runs the connect command. It has no costs.
      responses:
        "200": {$ref: "#/components/responses/SummaryReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /rebalance/clusters/{id}/configuration:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Terraform]
      operationId: getNodeConfiguration
      summary: Get the Node Autoscaler's stored configuration, and whether it is installed
      responses:
        "200": {$ref: "#/components/responses/NodeConfigurationReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Terraform]
      operationId: saveNodeConfiguration
      summary: Merge fields into that configuration
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/NodeConfiguration"}}
      responses:
        "200": {$ref: "#/components/responses/NodeConfigurationReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /workloadautoscaler/clusters/{id}/configuration:
    parameters: [{$ref: "#/components/parameters/ClusterID"}]
    get:
      tags: [Terraform]
      operationId: getWorkloadConfiguration
      summary: Get the Workload Autoscaler's stored configuration, and whether it is installed
      responses:
        "200": {$ref: "#/components/responses/WorkloadConfigurationReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
    post:
      tags: [Terraform]
      operationId: saveWorkloadConfiguration
      summary: Merge fields into that configuration
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: "#/components/schemas/WorkloadConfiguration"}}
      responses:
        "200": {$ref: "#/components/responses/WorkloadConfigurationReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

  /installers/{sha256}:
    parameters: [{$ref: "#/components/parameters/SHA256"}]
    get:
      tags: [Installer]
      operationId: getInstaller
      summary: Download a bootstrap or a shell installer, which holds nothing about any cluster
      security: []
      responses:
        "200": {$ref: "#/components/responses/TextReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installers/charts/cloudpilot-agent.tgz:
    get:
      tags: [Installer]
      operationId: getAgentChart
      summary: Download the agent's Helm chart. `helm install` takes this address
      security: []
      responses:
        "200":
          description: The chart's archive.
          content:
            application/gzip: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installers/runners/{sha256}:
    parameters: [{$ref: "#/components/parameters/SHA256"}]
    get:
      tags: [Installer]
      operationId: getRunner
      summary: Download a runner, by the SHA-256 of the program
      description: "It is always sent with `Content-Encoding: gzip`."
      security: []
      responses:
        "200":
          description: The program.
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/connect:
    post:
      tags: [Installer]
      operationId: connectCluster
      summary: Register and bind a cluster
      security: [{commandToken: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/exchange:
    post:
      tags: [Installer]
      operationId: exchangeCommand
      summary: Get the Workload Autoscaler command of the record that is bound to a kube-system UID
      security: [{commandToken: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/start:
    post:
      tags: [Installer]
      operationId: startRun
      summary: Start a run, and get its credential
      security: [{commandToken: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/pre-run-failed:
    post:
      tags: [Installer]
      operationId: reportPreRunFailure
      summary: Record a run that stopped in Pre Run
      security: [{commandToken: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /agent/check-in:
    post:
      tags: [Installer]
      operationId: checkIn
      summary: Report what an agent sees, and get its next run, if there is one
      description: Only for a key with the role `agent`. The body may have 1 MiB.
      requestBody:
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /agent/nodes:
    post:
      tags: [Installer]
      operationId: reportAgentNodes
      summary: Report the nodes of an agent's cluster
      description: Only for a key with the role `agent`.
      requestBody:
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/nodes:
    post:
      tags: [Installer]
      operationId: reportNodes
      summary: Report the names, labels and taints of the cluster's nodes
      security: [{runCredential: []}]
      requestBody:
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/EmptyReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/plan:
    post:
      tags: [Installer]
      operationId: planRun
      summary: Report what is in the cluster, and get the charts and values to apply
      security: [{runCredential: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/files/{sha256}:
    parameters: [{$ref: "#/components/parameters/SHA256"}]
    get:
      tags: [Installer]
      operationId: getRunFile
      summary: Download a chart or its CRDs, if the run's plan names it
      security: [{runCredential: []}]
      responses:
        "200":
          description: The file.
          content:
            application/octet-stream: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/approve:
    post:
      tags: [Installer]
      operationId: approveRun
      summary: End the preflight, which binds the record
      security: [{runCredential: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/adopt:
    post:
      tags: [Installer]
      operationId: adoptReleases
      summary: Store the names and the values of the Helm releases that an adoption has found, which binds the record
      security: [{runCredential: []}]
      requestBody:
        content:
          application/json: {schema: {type: object}}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}
  /installer/progress:
    post:
      tags: [Installer]
      operationId: reportProgress
      summary: Send the run's whole journal so far, and learn whether it may go on
      security: [{runCredential: []}]
      requestBody: {$ref: "#/components/requestBodies/Report"}
      responses:
        "200": {$ref: "#/components/responses/InstallerReply"}
        default: {$ref: "#/components/responses/ErrorReply"}

components:
  securitySchemes:
    apiKey: {type: apiKey, in: header, name: X-API-KEY}
    bearer: {type: http, scheme: bearer, description: An API key.}
    commandToken: {type: http, scheme: bearer, description: The token inside a command.}
    runCredential: {type: http, scheme: bearer, description: What starting a run returns.}

  parameters:
    ClusterID: {name: id, in: path, required: true, description: The cluster's ID., schema: {type: string}}
    Version: {name: version, in: path, required: true, description: "A semantic version, with or without a leading v.", schema: {type: string}}
    ValueSetName: {name: name, in: path, required: true, description: "Up to 63 lower-case letters, digits, dots, hyphens and underscores.", schema: {type: string}}
    RolloutID: {name: rollout, in: path, required: true, description: The rollout's ID., schema: {type: string, example: "7"}}
    SHA256: {name: sha256, in: path, required: true, schema: {type: string}}
    Cursor: {name: cursor, in: query, description: Another page's `nextCursor` or `previousCursor`., schema: {type: string}}
    Selector: {name: selector, in: query, description: Only the clusters whose labels match., schema: {type: string, example: "env=prod,team in (a,b)"}}
    Limit: {name: limit, in: query, description: "Items a page: 50 unless given.", schema: {type: integer, minimum: 1, maximum: 1000}}
    BaseRevision: {name: baseRevision, in: query, description: Answer 409 unless this is the current revision., schema: {type: integer, format: int64}}
    Force: {name: force, in: query, description: "Save in spite of errors about values. Text that cannot be put in a command is still refused. A stored error in a text that the save leaves alone needs no force.", schema: {type: boolean}}
    DryRunParam: {name: dryRun, in: query, description: "Check the change and answer as usual, but store nothing.", schema: {type: boolean}}
    AuditPerson: {name: person, in: query, description: "A key's name, an owner or an email address, in any letter case.", schema: {type: string}}
    AuditCluster: {name: cluster, in: query, description: "A cluster's name or ID, even a deleted one's. Gives its own events, and those of value sets, rollouts and proposals that reached it.", schema: {type: string}}
    AuditClusterID: {name: cluster_id, in: query, description: Only this cluster's own events., schema: {type: string, format: uuid}}
    AuditAction: {name: action, in: query, description: "An action such as `settings.save`, or a family such as `settings`. Any other word is 400.", schema: {type: string}}
    AuditSince: {name: since, in: query, description: Only events at this time or later., schema: {type: string, format: date-time}}
    AuditUntil: {name: until, in: query, description: Only events before this time., schema: {type: string, format: date-time}}
    ProposeParam:
      name: propose
      in: query
      description: |
        Check the change and keep it for another person to approve. It is not made, even where no rule asks for approval,
        and `data.proposal` takes the place of the usual reply. A dry run, and a change that changes nothing, get the usual reply.
        In Go, pass `api.Propose`, and read the reply with `api.ProposalIn`.
      schema: {type: boolean}
    CommentParam: {name: comment, in: query, description: "With `propose`, what to tell the approver.", schema: {type: string}}
    ProposalID: {name: id, in: path, required: true, description: The proposal's ID., schema: {type: string, example: "7"}}
    ComponentParam: {name: component, in: path, required: true, schema: {$ref: "#/components/schemas/ComponentName"}}
    ExpectedProvider: {name: provider, in: query, description: "Answer 422 unless this is the cluster's provider.", schema: {$ref: "#/components/schemas/Provider"}}
    Format: {name: format, in: query, description: "`shell` gives the bare text.", schema: {$ref: "#/components/schemas/CommandFormat"}}
    TTL: {name: ttl, in: query, description: "How long the command may wait to be started: 2h unless given, 168h at most.", schema: {type: string, example: 30m}}

  requestBodies:
    ValuesText:
      description: YAML, as UTF-8.
      content:
        text/plain: {schema: {type: string}}
    ShellText:
      content:
        text/plain: {schema: {type: string}}
    Report:
      content:
        multipart/form-data:
          schema: {type: object, additionalProperties: {type: string}}
        application/json: {schema: {type: object}}

  responses:
    ErrorReply:
      description: A refusal or a failure. `message` has the cause.
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {$ref: "#/components/schemas/ErrorDetail"}
    EmptyReply:
      description: Done. `data` is null.
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties: {code: {type: integer}, message: {type: string}}
    TextReply:
      description: The bare text.
      content:
        text/plain: {schema: {type: string}}
    InstallerReply:
      description: The answer, in the form of the request.
      content:
        text/plain: {schema: {type: string}}
        application/json:
          schema:
            type: object
            required: [code, message]
            properties: {code: {type: integer}, message: {type: string}, data: {type: object, nullable: true}}
    CommandPartsReply:
      description: The parts of the command.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/CommandParts"}}
    CommandReply:
      description: The command.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {type: string}}
        text/plain: {schema: {type: string}}
    ClusterReply:
      description: The cluster.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Cluster"}}
    ClusterPageReply:
      description: A page of clusters.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ClusterPage"}}
    SettingsReply:
      description: The settings.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Settings"}}
    SavedSettingsReply:
      description: The settings as they now stand.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/SavedSettings"}, {$ref: "#/components/schemas/Proposed"}]}
    ExportReply:
      description: The files.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Export"}}
    AppliedReply:
      description: What was changed, or would be.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/Applied"}, {$ref: "#/components/schemas/Proposed"}]}
    ValueSetReply:
      description: The value set.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ValueSet"}}
    ValueSetPageReply:
      description: A page of value sets.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ValueSetPage"}}
    ValueSetRevisionPageReply:
      description: A page of revisions.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ValueSetRevisionPage"}}
    SavedValueSetReply:
      description: The set as the change leaves it, and what that does to its clusters.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/SavedValueSet"}, {$ref: "#/components/schemas/Proposed"}]}
        application/x-ndjson: {schema: {type: string}}
    RolloutReply:
      description: A rollout.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Rollout"}}
    StartedRolloutReply:
      description: The rollout, and what its check found.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/StartedRollout"}, {$ref: "#/components/schemas/Proposed"}]}
        application/x-ndjson: {schema: {type: string}}
    RolloutPageReply:
      description: A page of rollouts.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/RolloutPage"}}
    RolloutClusterPageReply:
      description: A page of a rollout's clusters.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/RolloutClusterPage"}}
    RestorePreviewReply:
      description: What a restore would change.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/RestorePreview"}}
    CheckReply:
      description: The findings and the preview.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Check"}}
    ImpactPageReply:
      description: A page of affected clusters.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ImpactPage"}}
    YAMLReply:
      description: The bare YAML.
      content:
        application/yaml: {schema: {type: string, format: binary}}
    SummaryReply:
      description: The summary.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Summary"}}
    NodeConfigurationReply:
      description: The configuration.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/NodeConfiguration"}}
    WorkloadConfigurationReply:
      description: The configuration.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/WorkloadConfiguration"}}
    OverlayReply:
      description: The overlay.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Overlay"}}
    OverlayPageReply:
      description: A page of overlays.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/OverlayPage"}}
    SavedOverlayReply:
      description: The overlay, with its warnings.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/SavedOverlay"}, {$ref: "#/components/schemas/Proposed"}]}
    SavedOverlaysReply:
      description: The new revision, with any warnings.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/SavedOverlays"}, {$ref: "#/components/schemas/Proposed"}]}
    OverlayOutcomeReply:
      description: The outcome.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/OverlayOutcome"}}
    AutoscalerConfigReply:
      description: The settings.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/AutoscalerConfig"}}
    RevisionPageReply:
      description: A page of revisions.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/RevisionPage"}}
    ClusterEditPageReply:
      description: A page of edits.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ClusterEditPage"}}
    FleetReply:
      description: The counts.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Fleet"}}
    RunPageReply:
      description: A page of runs.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/RunPage"}}
    ReleaseReply:
      description: The release.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Release"}}
    PublishedReleaseReply:
      description: The release, with what publishing noticed.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/PublishedRelease"}}
    ReleasePageReply:
      description: A page of releases.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ReleasePage"}}
    KeyReply:
      description: The key.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Key"}}
    KeyPageReply:
      description: A page of keys.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/KeyPage"}}
    WebhookReply:
      description: The webhook.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Webhook"}}
    WebhookPageReply:
      description: A page of webhooks.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/WebhookPage"}}
    DeliveryReply:
      description: The delivery.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Delivery"}}
    DeliveryPageReply:
      description: A page of deliveries.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/DeliveryPage"}}
    AuditEntryReply:
      description: An event with its diff.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/AuditEntry"}}
    ChangedClusterReply:
      description: The cluster, or the proposal.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/Cluster"}, {$ref: "#/components/schemas/Proposed"}]}
    ChangedAutoscalerConfigReply:
      description: The settings, or the proposal.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {anyOf: [{$ref: "#/components/schemas/AutoscalerConfig"}, {$ref: "#/components/schemas/Proposed"}]}
    DoneOrProposedReply:
      description: Done, and `data` is null. Or the proposal.
      content:
        application/json:
          schema:
            type: object
            required: [code, message]
            properties:
              code: {type: integer}
              message: {type: string}
              data: {nullable: true, anyOf: [{$ref: "#/components/schemas/Proposed"}]}
    ApprovalRuleReply:
      description: The rule.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ApprovalRule"}}
    ApprovalRulePageReply:
      description: A page of rules.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ApprovalRulePage"}}
    ProposalReply:
      description: The proposal.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/Proposal"}}
        application/x-ndjson: {schema: {type: string}}
    ProposalPageReply:
      description: A page of proposals.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/ProposalPage"}}
    AuditPageReply:
      description: A page of events.
      content:
        application/json:
          schema:
            type: object
            required: [code, message, data]
            properties: {code: {type: integer}, message: {type: string}, data: {$ref: "#/components/schemas/AuditPage"}}

  schemas:
    Provider: {type: string, enum: [aws, azure, gcp, scaleway, universal]}
    Channel: {type: string, enum: [stable, development]}
    Role: {type: string, enum: [viewer, reviewer, editor, operator, admin, upgrader, agent]}
    CommandParts:
      type: object
      required: [preRun, postRun, guards, exports, token, expiresAt]
      properties:
        preRun: {type: string}
        postRun: {type: string}
        authors:
          type: array
          items: {type: string}
          description: For each of Pre Run and Post Run that is there, a sentence that says who wrote and who approved it.
        guards: {type: array, items: {type: string}, description: The variables that must not be empty after Pre Run.}
        exports: {type: array, items: {$ref: "#/components/schemas/CommandExport"}, description: What is exported after Pre Run.}
        token: {type: string}
        expiresAt: {type: string, format: date-time}
    CommandExport:
      type: object
      required: [name, value]
      properties: {name: {type: string}, value: {type: string}}
    CommandFormat: {type: string, enum: [json, shell]}
    ComponentName: {type: string, enum: [na, wa], description: The Node Autoscaler or the Workload Autoscaler.}

    NewCluster:
      type: object
      additionalProperties: false
      required: [clusterName, cloudProvider, region, accountID]
      properties:
        clusterName: {type: string}
        cloudProvider: {$ref: "#/components/schemas/Provider"}
        region: {type: string}
        accountID: {type: string, description: "The AWS account, Azure subscription or Scaleway project; on GCP the kube-system UID; on Universal any label."}
        projectID: {type: string, description: Needed on GCP.}
        clusterLocation: {type: string, description: The region unless given.}
        identity: {type: string, description: "The role ARN, client ID or service account that the Node Autoscaler runs as."}
        providerClusterID: {type: string, description: The cloud's own ID for the cluster.}
        helmReleases: {$ref: "#/components/schemas/HelmReleasesDraft"}
        labels: {type: object, additionalProperties: {type: string}, description: "Up to 64, by Kubernetes' rules."}
    HelmReleasesDraft:
      type: object
      additionalProperties: false
      description: "Where each autoscaler's Helm release is. Unset, they are `cloudpilot` and `workload-autoscaler` in namespace `cloudpilot`. A change is 409 while that component is installed."
      properties:
        na: {allOf: [{$ref: "#/components/schemas/HelmReleaseDraft"}], nullable: true}
        wa: {allOf: [{$ref: "#/components/schemas/HelmReleaseDraft"}], nullable: true}
    HelmReleaseDraft:
      type: object
      additionalProperties: false
      properties:
        name: {type: string, nullable: true}
        namespace: {type: string, nullable: true}
    HelmReleases:
      type: object
      required: [wa]
      properties:
        na: {$ref: "#/components/schemas/HelmRelease"}
        wa: {$ref: "#/components/schemas/HelmRelease"}
    HelmRelease:
      type: object
      required: [name, namespace]
      properties:
        name: {type: string, example: karpenter}
        namespace: {type: string, example: kube-system}
    ClusterPatch:
      type: object
      additionalProperties: false
      description: Null unsets a field. The four fields that make the ID are accepted only with the value that they have.
      properties:
        baseRecordRevision: {type: integer, format: int64, description: Answer 409 unless this is the current `recordRevision`.}
        clusterName: {type: string}
        cloudProvider: {$ref: "#/components/schemas/Provider"}
        region: {type: string}
        accountID: {type: string}
        projectID: {type: string, nullable: true}
        clusterLocation: {type: string, nullable: true}
        identity: {type: string, nullable: true}
        providerClusterID: {type: string, nullable: true}
        helmReleases: {allOf: [{$ref: "#/components/schemas/HelmReleasesDraft"}], nullable: true}
        labels:
          type: object
          nullable: true
          description: Merged into the cluster's labels. Null for a key removes that label.
          additionalProperties: {type: string, nullable: true}
    Cluster:
      type: object
      required: [clusterID, clusterName, cloudProvider, region, accountID, clusterLocation, helmReleases, labels, valueSets, revision, recordRevision, pendingChanges, conditions, components, createdAt]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        cloudProvider: {$ref: "#/components/schemas/Provider"}
        region: {type: string}
        accountID: {type: string}
        projectID: {type: string}
        clusterLocation: {type: string}
        identity: {type: string}
        providerClusterID: {type: string}
        helmReleases: {$ref: "#/components/schemas/HelmReleases"}
        labels: {type: object, additionalProperties: {type: string}}
        valueSets: {type: array, items: {type: string}, description: "The names of its value sets, lowest layer first."}
        findings: {type: array, items: {$ref: "#/components/schemas/ClusterFinding"}, description: Only in the reply to a change that gives it other values.}
        valueChanges: {type: array, items: {$ref: "#/components/schemas/ValueChange"}, description: As `findings`.}
        kubeSystemUID: {type: string, description: Present while the record is bound to a Kubernetes cluster.}
        revision: {type: integer, format: int64, description: The current settings revision.}
        recordRevision: {type: integer, format: int64, description: How many times the record has been edited.}
        observedAt: {type: string, format: date-time, description: When a run or the agent last looked at the cluster. Absent while its state is unknown.}
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}, description: "Those of any component, and `silent`. Empty when all is well."}
        agent: {$ref: "#/components/schemas/Agent"}
        pendingChanges: {type: boolean, description: "An installed component is behind its target, or lacks a saved change."}
        components: {type: array, items: {$ref: "#/components/schemas/Component"}}
        createdAt: {type: string, format: date-time}
    Agent:
      type: object
      description: What the cluster's agent last said. Absent if it has none.
      required: [reportedAt, silent, version, intervalSeconds, canApply, waiting]
      properties:
        reportedAt: {type: string, format: date-time}
        silent: {type: boolean, description: It has missed three reports.}
        version: {type: string}
        intervalSeconds: {type: number, format: double}
        canApply: {type: boolean, description: It has the rights to change the releases.}
        problem: {type: string, description: Why it could not look at the cluster.}
        waiting: {type: array, items: {type: string}, description: "What keeps it from applying a change, such as the need for a manual run."}
    Component:
      type: object
      required: [name, state, pendingChanges, conditions, drift]
      properties:
        name: {$ref: "#/components/schemas/ComponentName"}
        state: {type: string, enum: [unknown, absent, incomplete, installed, external], description: "`incomplete` is a first install that did not finish, and `external` one that Argo CD or Flux manages."}
        managedBy: {type: string, description: The Argo CD application or Flux object that manages it. No run changes it.}
        found: {type: array, items: {$ref: "#/components/schemas/Install"}, description: "The installs that the cluster was seen to have, while the record's own release is not known to exist."}
        adoptable: {type: boolean, description: The adopt command has a Helm release to bring under the record.}
        held: {type: boolean, description: "What an upgrade would apply was rolled back, so nothing unattended applies it."}
        installedVersion: {type: string, description: The chart version that a run last applied or found.}
        targetVersion: {type: string, description: The chart version that a new command would pin.}
        targetRelease: {type: string}
        pendingChanges: {type: boolean}
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}}
        problems: {type: string, description: What makes it `unhealthy`.}
        failedRun: {type: integer, format: int64, description: The run that makes it `failed`.}
        drift: {type: array, items: {$ref: "#/components/schemas/Drift"}, description: The first 100 hand edits.}
        nodeAgent: {type: boolean, description: Whether NodeAgent was seen.}
        storageClass: {type: string, description: The class that the metrics volume was seen to name.}
    Install:
      type: object
      required: [deployment, namespace]
      properties:
        deployment: {type: string}
        namespace: {type: string}
        helmRelease: {$ref: "#/components/schemas/HelmRelease"}
        chart: {type: string}
        version: {type: string}
        managedBy: {type: string}
    Condition:
      type: string
      enum: [behind, ahead, pending, drifted, unhealthy, failed, silent]
      description: More may be added.
    Fleet:
      type: object
      required: [total, needAttention, conditions, versions]
      properties:
        total: {type: integer}
        needAttention: {type: integer, description: How many have at least one condition.}
        conditions: {type: object, additionalProperties: {type: integer}, description: "How many have each condition, also if none has."}
        versions: {type: array, items: {$ref: "#/components/schemas/VersionCount"}, description: "The installed versions of each chart, newest first."}
    VersionCount:
      type: object
      required: [component, version, clusters]
      description: The Node Autoscaler has a chart for each provider, so only its counts name one.
      properties:
        component: {$ref: "#/components/schemas/ComponentName"}
        provider: {$ref: "#/components/schemas/Provider"}
        version: {type: string}
        clusters: {type: integer}
    Drift:
      type: object
      required: [object, path]
      properties:
        object: {type: string, description: "Kind/name. `Release` is the kind of the Helm release itself.", example: Deployment/karpenter}
        path: {type: string, description: "The field, or `.` if the object was deleted.", example: spec.replicas}
    ClusterEdit:
      type: object
      required: [recordRevision, changes, author, createdAt]
      properties:
        recordRevision: {type: integer, format: int64}
        changes: {type: array, items: {$ref: "#/components/schemas/FieldChange"}}
        author: {type: string}
        approver: {type: string, description: "Who approved it, if it was a proposal."}
        createdAt: {type: string, format: date-time}
    FieldChange:
      type: object
      required: [field, from, to]
      properties:
        field: {type: string}
        from: {type: string, description: Empty if it was unset.}
        to: {type: string}

    SettingsDraft:
      type: object
      additionalProperties: false
      description: Fields that are left out stay as they are. Null unsets one.
      properties:
        baseRevision: {type: integer, format: int64, description: Answer 409 unless this is the current revision.}
        preRunCommand: {type: string, nullable: true}
        postRunCommand: {type: string, nullable: true}
        naValues: {type: string, nullable: true}
        waValues: {type: string, nullable: true}
        enableNodeAgent: {type: boolean, nullable: true}
        storageClass: {type: string, nullable: true}
        imageSource: {type: string, nullable: true}
        channel: {type: string, nullable: true}
        targetRelease: {type: string, nullable: true}
        autoUpgrade: {type: boolean, nullable: true}
        autoApply: {type: boolean, nullable: true}
        upgradeOnChange: {type: boolean, nullable: true}
        manageCRDs: {type: boolean, nullable: true}
        onDrift: {type: string, nullable: true}
        enableNodeRepair: {type: boolean, nullable: true}
        enableDiskMonitor: {type: boolean, nullable: true}
        enableNodePoolDecommission: {type: boolean, nullable: true}
        enableWorkloadMinNonSpot: {type: boolean, nullable: true}
        maintenanceEnabled: {type: boolean, nullable: true}
        discount: {type: number, format: double, nullable: true}
    Settings:
      type: object
      description: A setting that is unset is left out.
      required: [revision]
      properties:
        revision: {type: integer, format: int64, description: 0 until the first save.}
        preRunCommand: {type: string, description: "Shell that runs before the installer. Returned byte for byte, but not to viewers."}
        postRunCommand: {type: string, description: "Shell that runs after a successful install or manual upgrade. Returned byte for byte, but not to viewers."}
        naValues: {type: string, description: "The cluster's own Helm values for the Node Autoscaler, as YAML. Returned byte for byte, but not to viewers."}
        waValues: {type: string, description: "The same for the Workload Autoscaler."}
        enableNodeAgent: {type: boolean, description: "Whether the Workload Autoscaler runs its NodeAgent."}
        storageClass: {type: string, description: "The StorageClass of a new metrics volume."}
        imageSource: {type: string, description: "A registry prefix that replaces the registry host of every image."}
        channel: {type: string, description: "`stable` (when unset) or `development`."}
        targetRelease: {type: string, description: "The release to install. When unset, the channel's newest."}
        autoUpgrade: {type: boolean, description: "Allows the unattended upgrade."}
        autoApply: {type: boolean, description: "Lets the agent apply saved changes and new targets. It never runs Post Run."}
        upgradeOnChange: {type: boolean, description: "Whether the summary's `needUpgrade` is also true for pending changes."}
        manageCRDs: {type: boolean, description: "False leaves the CRDs to someone else."}
        onDrift: {type: string, description: "What a run does that would undo a hand edit: `overwrite` or `stop`. Unset, commands overwrite and the agent stops."}
        enableNodeRepair: {type: boolean, description: Stored for Terraform. Nothing acts on it.}
        enableDiskMonitor: {type: boolean, description: Stored for Terraform. Nothing acts on it.}
        enableNodePoolDecommission: {type: boolean, description: Stored for Terraform. Nothing acts on it.}
        enableWorkloadMinNonSpot: {type: boolean, description: Stored for Terraform. Nothing acts on it.}
        maintenanceEnabled: {type: boolean, description: Stored for Terraform. Nothing acts on it.}
        discount: {type: number, format: double, description: Stored for Terraform. Nothing acts on it.}
    SavedSettings:
      allOf:
        - $ref: "#/components/schemas/Settings"
        - $ref: "#/components/schemas/Findings"
        - type: object
          properties:
            changes: {type: array, items: {$ref: "#/components/schemas/SettingChange"}, description: Only a restore returns these.}
    SettingChange:
      type: object
      required: [setting, diff]
      properties:
        setting: {type: string, description: "A field of the settings or of a value set, `nodeOverlays` or `autoscalerConfig`."}
        diff: {type: string, description: The hunks of a unified diff. Empty if only line ends differ.}
    RestorePreview:
      type: object
      required: [baseRevision, changes]
      properties:
        baseRevision: {type: integer, format: int64, description: "The current revision. Pass it to the restore, which then makes these changes or none."}
        changes: {type: array, items: {$ref: "#/components/schemas/SettingChange"}}
    Revision:
      allOf:
        - $ref: "#/components/schemas/Settings"
        - type: object
          required: [author, createdAt, changed]
          properties:
            author: {type: string}
            approver: {type: string, description: "Who approved it, if it was a proposal."}
            createdAt: {type: string, format: date-time}
            changed: {type: array, items: {type: string}, description: The settings that differ from the revision before.}
            restoredFrom: {type: integer, format: int64, description: The revision that the settings in `changed` were restored from.}
    ValueSetDraft:
      type: object
      description: The whole set. A field that is left out is empty.
      properties:
        selector: {type: string, description: "A Kubernetes label selector, such as `env=prod,team in (a,b)`. An empty one matches every cluster."}
        priority: {type: integer, description: "The higher set wins, and among equals the later name. 0 unless given."}
        naValues: {type: string, description: "The Node Autoscaler's values, as YAML."}
        waValues: {type: string, description: "The Workload Autoscaler's values, as YAML."}
        baseRevision: {type: integer, format: int64, description: "Answer 409 unless this is the current revision. 0 means that the set must not exist."}
    ValueSetFields:
      type: object
      required: [name, revision, selector, priority, author]
      properties:
        name: {type: string}
        revision: {type: integer, format: int64, description: "In a dry run, the one that the change would make."}
        selector: {type: string}
        priority: {type: integer}
        naValues: {type: string, description: Byte for byte as it was saved. A viewer gets neither text.}
        waValues: {type: string}
        deleted: {type: boolean, description: True for the revision that deleted the set.}
        restoredFrom: {type: integer, format: int64}
        author: {type: string, description: Who saved this revision.}
        approver: {type: string, description: "Who approved it, if it was a proposal."}
        createdAt: {type: string, format: date-time, description: When this revision was saved.}
    ValueSet:
      allOf:
        - $ref: "#/components/schemas/ValueSetFields"
        - type: object
          required: [affected]
          properties:
            affected: {type: integer, description: "How many clusters it matches. For a change, how many it matches before or after."}
    SavedValueSet:
      allOf:
        - $ref: "#/components/schemas/ValueSet"
        - $ref: "#/components/schemas/ChangeReport"
        - type: object
          required: [changed, changes]
          properties:
            changed: {type: integer, description: "How many clusters get other layers of values. Their copied commands are stale."}
            changes: {type: array, items: {$ref: "#/components/schemas/SettingChange"}, description: How the set differs from its revision before.}
    ValueSetRevision:
      allOf:
        - $ref: "#/components/schemas/ValueSetFields"
        - type: object
          required: [changed]
          properties:
            changed: {type: array, items: {type: string}, description: The fields that differ from the revision before.}
    ValueSetPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ValueSet"}}
        nextCursor: {type: string}
    ValueSetRevisionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ValueSetRevision"}}
        nextCursor: {type: string}
    NewRollout:
      type: object
      required: [change, stages]
      properties:
        name: {type: string, example: to-1.2}
        change: {$ref: "#/components/schemas/RolloutChange"}
        stages: {type: array, items: {$ref: "#/components/schemas/RolloutStageDraft"}, description: In order. A cluster belongs to the first that matches it.}
    RolloutChange:
      type: object
      description: One of the two.
      properties:
        targetRelease: {type: string, example: 1.2.0}
        valueSet: {$ref: "#/components/schemas/RolloutValueSet"}
    RolloutValueSet:
      description: The whole set, as for its PUT. A viewer gets neither text.
      allOf:
        - type: object
          required: [name]
          properties:
            name: {type: string}
        - $ref: "#/components/schemas/ValueSetDraft"
    RolloutStageDraft:
      type: object
      properties:
        selector: {type: string, description: An empty one matches every cluster that is left.}
        maxParallel: {type: integer, description: "How many clusters may be between their turn and the end of their soak. 0, the default, is no limit."}
        soak: {type: string, example: 10m, description: "How long a cluster has to stay ready before it counts, such as `90s` or `1h30m`."}
        manual: {type: boolean, description: The rollout pauses before this stage.}
    RolloutStatus: {type: string, enum: [running, paused, halted, succeeded, aborted]}
    RolloutClusterState: {type: string, enum: [waiting, applying, soaking, done, failed, skipped]}
    Rollout:
      type: object
      required: [id, name, status, change, stage, stages, createdBy]
      properties:
        id: {type: integer, format: int64, description: 0 in a dry run.}
        name: {type: string}
        status: {$ref: "#/components/schemas/RolloutStatus"}
        cause: {type: string, description: "Why it is paused, halted or aborted."}
        change: {$ref: "#/components/schemas/RolloutChange"}
        stage: {type: integer, description: "The stage that it is in, or is paused before, from 1."}
        stages: {type: array, items: {$ref: "#/components/schemas/RolloutStage"}}
        moved: {type: array, items: {$ref: "#/components/schemas/MovedCluster"}, description: "For a release that was aborted, the clusters that got it. Not in a list."}
        createdBy: {type: string}
        approver: {type: string, description: "Who approved it, if it was a proposal."}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time}
    RolloutStage:
      type: object
      required: [selector, maxParallel, soak, manual, total, counts]
      properties:
        selector: {type: string}
        maxParallel: {type: integer, description: 0 is no limit.}
        soak: {type: string}
        manual: {type: boolean}
        total: {type: integer, description: How many clusters it has.}
        counts: {$ref: "#/components/schemas/RolloutCounts"}
        clusters: {type: array, items: {$ref: "#/components/schemas/RolloutCluster"}, description: "Up to 50. Of more, those that failed or are under way come first."}
    RolloutCounts:
      type: object
      description: How many clusters are in each state.
      required: [waiting, applying, soaking, done, failed, skipped]
      properties:
        waiting: {type: integer, description: "Its turn has not come, and it sees nothing of the change."}
        applying: {type: integer, description: "It has the change, and has yet to be seen applied and ready."}
        soaking: {type: integer}
        done: {type: integer}
        failed: {type: integer}
        skipped: {type: integer}
    RolloutCluster:
      type: object
      required: [clusterID, clusterName, stage, state]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        stage: {type: integer, description: From 1.}
        state: {$ref: "#/components/schemas/RolloutClusterState"}
        note: {type: string, description: "What it waits for, or why it failed."}
        finding: {type: string, description: The error that stopped its turn. A viewer does not get it.}
        failedRun: {type: integer, format: int64}
        turnAt: {type: string, format: date-time, description: When it was given the change.}
        readyAt: {type: string, format: date-time, description: When its soak began.}
        moved: {type: boolean, description: "It had applied the change, or was applying it, when it was skipped or the rollout was aborted."}
    MovedCluster:
      type: object
      required: [clusterID, clusterName, rollback]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        rollback: {type: string, description: The path whose GET gives its rollback command.}
    NotedCluster:
      type: object
      required: [clusterID, clusterName]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        reason: {type: string}
    StartedRollout:
      allOf:
        - $ref: "#/components/schemas/Rollout"
        - $ref: "#/components/schemas/ChangeReport"
        - $ref: "#/components/schemas/RolloutCoverage"
    RolloutCoverage:
      type: object
      required: [uncovered, uncoveredCount, unattended, unattendedCount, warnings]
      properties:
        uncovered: {type: array, items: {$ref: "#/components/schemas/NotedCluster"}, description: "The clusters that the change is about and no stage covers, up to 1,000."}
        uncoveredCount: {type: integer}
        unattended: {type: array, items: {$ref: "#/components/schemas/NotedCluster"}, description: "The clusters where no agent would apply it, each with its `reason`, up to 1,000 for one. The rollout waits for a run there."}
        unattendedCount: {type: integer}
        warnings: {type: array, items: {type: string}}
    RolloutPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Rollout"}}
        nextCursor: {type: string}
    RolloutClusterPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/RolloutCluster"}}
        nextCursor: {type: string}
    Findings:
      type: object
      required: [findings]
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
    Finding:
      type: object
      required: [code, severity, message]
      properties:
        code: {type: string}
        severity: {type: string, enum: [error, warning, info]}
        message: {type: string, description: The cause and the fix.}
        set: {type: string, description: "The value set whose text it is in. Absent for the cluster's own texts."}
        field: {type: string, description: "`preRunCommand`, `postRunCommand`, `naValues` or `waValues`."}
        line: {type: integer, description: "In that text, from 1."}
        column: {type: integer, description: "In characters, from 1."}
        path: {type: string, description: A dotted path in the Helm values.}
        suggestion: {type: string}
    ClusterFinding:
      description: One cause, with the clusters that have it.
      allOf:
        - $ref: "#/components/schemas/Finding"
        - $ref: "#/components/schemas/ClusterGroup"
        - type: object
          properties:
            file: {type: string, description: "In the reply to an apply, the file that it is in."}
    ClusterGroup:
      type: object
      required: [clusters, clusterIDs, clusterCount]
      properties:
        clusters: {type: array, items: {type: string}, description: "Their names, up to 1,000 for a finding and 100 for a value."}
        clusterIDs: {type: array, items: {type: string}, description: In the order of `clusters`.}
        clusterCount: {type: integer}
        varies: {type: boolean, description: "The message, or `before` and `after`, are those of the first cluster, and differ for others."}
    ValueChange:
      description: An effective value that a change alters, or would alter but for a higher layer.
      allOf:
        - type: object
          required: [component, path]
          properties:
            component: {$ref: "#/components/schemas/ComponentName"}
            path: {type: string, description: A dotted path in the Helm values.}
            before: {description: Absent where there is none.}
            after: {description: Absent where there is none.}
            hiddenBy: {type: string, description: "The origin of the layer that hides the change, if one does. `before` and `after` are then what the lower layer says."}
            added: {type: array, items: {}, description: The items that a list gains.}
            removed: {type: array, items: {}, description: The items that a list loses.}
            itemsVary: {type: boolean, description: "`added` and `removed` are those of the first cluster, and differ for others."}
        - $ref: "#/components/schemas/ClusterGroup"
    ChangeReport:
      type: object
      description: What the check of a change found in the clusters that it reaches. A 422 has it as its `data`.
      required: [findings, valueChanges]
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/ClusterFinding"}}
        valueChanges: {type: array, items: {$ref: "#/components/schemas/ValueChange"}}
        omittedFindings: {type: integer, description: "How many there was no room for, counted once for each cluster. Errors come first."}
        omittedValueChanges: {type: integer, description: As `omittedFindings`.}
    FleetFiles:
      type: object
      description: The text of each file by its path, such as `clusters/prod/cluster.yaml`.
      additionalProperties: {type: string}
    Export:
      type: object
      required: [files, clusters, valueSets, limited, warnings]
      properties:
        files: {$ref: "#/components/schemas/FleetFiles"}
        clusters: {type: integer}
        valueSets: {type: integer}
        limited: {type: boolean, description: "The key does not see every cluster, so the files are not the whole fleet."}
        warnings: {type: array, items: {type: string}, description: What the files do not hold.}
    FilesToApply:
      type: object
      additionalProperties: false
      required: [files]
      properties:
        files: {$ref: "#/components/schemas/FleetFiles"}
        prune: {type: boolean, description: Delete the clusters and value sets that the files lack.}
    SettingsToApply:
      type: object
      additionalProperties: false
      required: [clusters, settings]
      properties:
        clusters: {type: array, items: {$ref: "#/components/schemas/SettingsTarget"}, description: "Up to 10,000."}
        settings: {$ref: "#/components/schemas/SettingsDraft"}
    SettingsTarget:
      type: object
      additionalProperties: false
      required: [clusterID]
      properties:
        clusterID: {type: string}
        baseRevision: {type: integer, format: int64, description: Answer 409 unless this is its current revision.}
    Applied:
      type: object
      required: [stored, changes, affected, findings, valueChanges]
      properties:
        stored: {type: boolean, description: "False in a dry run, in a refusal, and if there was nothing to change."}
        changes: {type: array, items: {$ref: "#/components/schemas/AppliedChange"}, description: What is equal is left out.}
        affected: {type: integer, description: How many clusters the change reaches.}
        findings: {type: array, items: {$ref: "#/components/schemas/ClusterFinding"}}
        valueChanges: {type: array, items: {$ref: "#/components/schemas/ValueChange"}}
        omittedFindings: {type: integer, description: As in a `ChangeReport`.}
        omittedValueChanges: {type: integer, description: As in a `ChangeReport`.}
        forceable: {type: boolean, description: "In a refusal, true if `force` would get past it."}
    ApplyAction:
      type: string
      description: "`keep` is for what the files lack, and only `prune` would delete."
      enum: [add, change, delete, keep]
    AppliedChange:
      type: object
      description: A cluster that differs or, without `cluster`, a value set.
      required: [action, name, diffs]
      properties:
        action: {$ref: "#/components/schemas/ApplyAction"}
        name: {type: string}
        cluster: {$ref: "#/components/schemas/ClusterIdentity"}
        diffs: {type: array, items: {$ref: "#/components/schemas/AppliedDiff"}}
    ClusterIdentity:
      type: object
      required: [clusterID, cloudProvider, region, accountID]
      properties:
        clusterID: {type: string}
        cloudProvider: {$ref: "#/components/schemas/Provider"}
        region: {type: string}
        accountID: {type: string}
    AppliedDiff:
      type: object
      required: [name, action, diff]
      properties:
        name: {type: string, description: "The path of a file, or for `/apply/settings` the name of a setting."}
        action: {$ref: "#/components/schemas/ApplyAction"}
        diff: {type: string, description: "The hunks of a unified diff, from what is stored."}
    Check:
      type: object
      required: [findings, values]
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        values:
          type: object
          description: A component that the cluster has no chart for is left out.
          properties:
            na: {$ref: "#/components/schemas/Preview"}
            wa: {$ref: "#/components/schemas/Preview"}
    Preview:
      type: object
      required: [chart, version, effective, origins, runtime]
      properties:
        chart: {type: string}
        version: {type: string}
        effective: {type: object, additionalProperties: true, description: "What `helm get values --all` would show."}
        origins:
          type: object
          description: "For each dotted leaf path, where a list is a leaf: `chart`, `generated`, `set:NAME`, `cluster`, `customer` or `explicit`."
          additionalProperties: {type: string}
        runtime: {type: array, items: {type: string}, description: The paths that a run may decide otherwise.}
        trustSubject: {type: string, description: "The controller's ServiceAccount, as the trust of the record's `identity` has to name it.", example: "system:serviceaccount:kube-system:karpenter"}
    Impact:
      type: object
      required: [clusterID, clusterName, findings]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}, description: Only those that it gains.}
    ImpactPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Impact"}}
        nextCursor: {type: string, description: Absent on the last page.}
    ErrorDetail:
      type: object
      nullable: true
      properties:
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        approvalRequired: {$ref: "#/components/schemas/ApprovalRequired"}

    ApprovalRequired:
      type: object
      description: In the 409 for a change that has to be proposed.
      required: [cause, rules]
      properties:
        cause: {type: string, description: "The message, without its advice on how to propose."}
        rules: {type: array, items: {type: string}, description: The rules that ask for approval.}
    ApprovalRuleDraft:
      type: object
      additionalProperties: false
      properties:
        selector: {type: string, description: "It must be given. An empty one protects every cluster.", example: env=prod}
    ApprovalRule:
      type: object
      required: [name, selector, updatedBy, updatedAt]
      properties:
        name: {type: string}
        selector: {type: string}
        updatedBy: {type: string}
        updatedAt: {type: string, format: date-time}
    ApprovalRulePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ApprovalRule"}, description: "All of them, up to 100."}
    Proposed:
      type: object
      description: The reply to `?propose=true`. Nothing was changed.
      required: [proposal]
      properties:
        proposal: {$ref: "#/components/schemas/Proposal"}
    ProposalStatus: {type: string, enum: [open, approved, rejected]}
    Proposal:
      type: object
      description: A key that may not read Pre Run gets no diffs, findings or values, but only the names of what changes.
      required: [id, status, title, author, comment, createdAt, rules, valueSets, clusterCount]
      properties:
        id: {type: integer, format: int64}
        status: {$ref: "#/components/schemas/ProposalStatus"}
        title: {type: string}
        author: {type: string, description: "The name of the key or login, with its owner."}
        comment: {type: string}
        createdAt: {type: string, format: date-time}
        rules: {type: array, items: {type: string}, description: The rules that asked for it. Empty if only its author did.}
        valueSets: {type: array, items: {type: string}, description: The value sets that it changes.}
        clusterCount: {type: integer, description: How many clusters it reaches.}
        decision: {$ref: "#/components/schemas/Decision"}
        clusters: {type: array, items: {$ref: "#/components/schemas/ReachedCluster"}, description: The protected ones come first. A list leaves out this and the fields below.}
        changes: {type: array, items: {$ref: "#/components/schemas/ProposedChange"}}
        findings: {type: array, items: {$ref: "#/components/schemas/ClusterFinding"}, description: What the check found when it was opened.}
        valueChanges: {type: array, items: {$ref: "#/components/schemas/ValueChange"}}
        omittedFindings: {type: integer, description: As in a `ChangeReport`.}
        omittedValueChanges: {type: integer, description: As in a `ChangeReport`.}
        forced: {type: boolean, description: It is to be stored in spite of errors about values.}
        stale: {type: string, description: Why an open proposal can no longer be approved.}
    ReachedCluster:
      type: object
      required: [clusterID, clusterName, protected]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        protected: {type: boolean}
    ProposedChange:
      type: object
      required: [subject, action, name, diffs]
      properties:
        subject: {type: string, description: "`cluster`, `value-set` or `rollout`."}
        action: {type: string, description: "`add`, `change`, `restore`, `delete`, `unbind` or `start`."}
        name: {type: string}
        clusterID: {type: string}
        note: {type: string, description: What the diffs do not show.}
        diffs: {type: array, items: {$ref: "#/components/schemas/SettingChange"}, description: "Besides settings, they may name `record`, `valueSets`, `binding` and `rollout`."}
    Decision:
      type: object
      required: [by, at, comment]
      properties:
        by: {type: string}
        at: {type: string, format: date-time}
        comment: {type: string}
    DecisionDraft:
      type: object
      description: The body may be left out.
      additionalProperties: false
      properties:
        comment: {type: string, description: "Up to 2,000 characters."}
    ProposalPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Proposal"}}
        nextCursor: {type: string, description: Absent on the last page.}

    Run:
      type: object
      required: [id, clusterID, clusterName, kind, status, plan, revision, startedBy, startedAt, steps]
      properties:
        id: {type: integer, format: int64}
        clusterID: {type: string}
        clusterName: {type: string}
        kind: {type: string, description: "`install-na`, `install-wa`, `upgrade`, `auto-upgrade`, `auto-apply`, `uninstall`, `status`, `adopt`, `rollback` or `autoscaler-config`."}
        status: {type: string, enum: [running, succeeded, failed, stalled, planned]}
        plan: {type: boolean, description: "True for a plan, also for one that was refused."}
        revision: {type: integer, format: int64}
        startedBy: {type: string, description: Who asked for the command.}
        startedAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time}
        steps: {type: array, items: {$ref: "#/components/schemas/RunStep"}}
    RunStep:
      type: object
      required: [name, status, startedAt]
      properties:
        name: {type: string}
        status: {type: string, enum: [running, succeeded, warned, failed]}
        startedAt: {type: string, format: date-time}
        finishedAt: {type: string, format: date-time}
        message: {type: string, description: "What the step printed, such as a warning or the cause of a failure. Not shown to viewers."}

    OverlaySpec:
      type: object
      additionalProperties: false
      description: As in Karpenter's CRD.
      required: [requirements]
      properties:
        requirements: {type: array, items: {$ref: "#/components/schemas/OverlayRequirement"}, description: An empty list matches every instance type.}
        price: {type: string, description: "Replaces the price, such as `0.25`."}
        priceAdjustment: {type: string, description: "Changes it, such as `+0.05` or `-15%`. The sign is needed."}
        capacity: {type: object, additionalProperties: true, description: "Extended resources, each a whole number or a quantity string."}
        weight: {type: integer, format: int64, description: "From 1 to 10000. The heaviest wins."}
    OverlayRequirement:
      type: object
      additionalProperties: false
      required: [key, operator]
      properties:
        key: {type: string}
        operator: {type: string, description: "`In`, `NotIn`, `Exists`, `DoesNotExist`, `Gt`, `Lt` and, from Karpenter 1.9, `Gte` and `Lte`."}
        values: {type: array, items: {type: string}}
    OverlayDraft:
      type: object
      additionalProperties: false
      required: [spec]
      properties:
        name: {type: string, description: "If given, the same as in the path."}
        baseRevision: {type: integer, format: int64, description: Answer 409 unless this is the current revision.}
        spec: {$ref: "#/components/schemas/OverlaySpec"}
    Overlay:
      type: object
      required: [name, spec]
      properties:
        name: {type: string}
        spec: {$ref: "#/components/schemas/OverlaySpec"}
    OverlayPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Overlay"}}
        nextCursor: {type: string, description: Absent on the last page.}
    SavedOverlays:
      type: object
      required: [revision, findings]
      properties:
        revision: {type: integer, format: int64}
        findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
    SavedOverlay:
      allOf:
        - $ref: "#/components/schemas/Overlay"
        - $ref: "#/components/schemas/SavedOverlays"
    Instance:
      type: object
      additionalProperties: false
      required: [labels, price]
      properties:
        labels: {type: object, additionalProperties: {type: string}, description: "Those of the instance type, its offering and its NodePool."}
        price: {type: number, format: double, description: The provider's own.}
    OverlayOutcome:
      type: object
      required: [price, capacity, capacitySetBy, matching, dropped]
      properties:
        price: {type: number, format: double}
        pricedBy: {type: string, description: The overlay that wins. Absent if none sets a price.}
        capacity: {type: object, additionalProperties: {type: string}}
        capacitySetBy: {type: object, additionalProperties: {type: string}}
        matching: {type: array, items: {type: string}, description: In the order that Karpenter takes them.}
        dropped: {type: array, items: {type: string}, description: Those that it would discard for a conflict.}
    AutoscalerConfig:
      type: object
      description: A setting that is unset is left out.
      required: [revision]
      properties:
        revision: {type: integer, format: int64, description: The cluster's settings revision.}
        scaleDownDisabled: {type: boolean, description: "Never remove nodes. Scaling up goes on."}
        scaleDownDelayAfterAdd: {type: string, description: "How long after adding a node none is removed, such as 10m."}
        scaleDownUnneededTime: {type: string, description: "How long a node must be unneeded before it is removed."}
        scaleDownUtilizationThreshold: {type: number, format: double, description: "The share of a node in use, above 0 and below 1, under which it may be removed."}
        estimator: {type: string, description: "Only `binpacking`."}
        expander: {type: string, description: "`random`, `most_pods`, `least_waste`, `priority` or, but for AWS and Azure, `price`."}
        ignoreDaemonsetsUtilization: {type: boolean, description: "Leave DaemonSet pods out of that share."}
        balanceSimilarNodeGroups: {type: boolean, description: "Keep like node groups the same size."}
        expendablePodsPriorityCutoff: {type: integer, format: int64, description: "Pods of a lower priority neither add a node nor keep one. 32 bits."}
        maxGracefulTerminationSec: {type: integer, format: int64, description: "How long a removed node's pods may take to stop. 32 bits, not negative."}
    AutoscalerPatch:
      type: object
      additionalProperties: false
      description: Fields that are left out stay as they are. Null unsets one.
      properties:
        baseRevision: {type: integer, format: int64, description: Answer 409 unless this is the current revision.}
        scaleDownDisabled: {type: boolean, nullable: true}
        scaleDownDelayAfterAdd: {type: string, nullable: true}
        scaleDownUnneededTime: {type: string, nullable: true}
        scaleDownUtilizationThreshold: {type: number, format: double, nullable: true}
        estimator: {type: string, nullable: true}
        expander: {type: string, nullable: true}
        ignoreDaemonsetsUtilization: {type: boolean, nullable: true}
        balanceSimilarNodeGroups: {type: boolean, nullable: true}
        expendablePodsPriorityCutoff: {type: integer, format: int64, nullable: true}
        maxGracefulTerminationSec: {type: integer, format: int64, nullable: true}

    Summary:
      type: object
      required: [clusterID, clusterName, cloudProvider, region, status, agentVersion, onboardManifestVersion, needUpgrade, rebalanceEnable]
      properties:
        clusterID: {type: string}
        clusterName: {type: string}
        cloudProvider: {$ref: "#/components/schemas/Provider"}
        region: {type: string}
        status: {type: string, description: "Always `online`: there is no agent to go silent."}
        agentVersion: {type: string, description: "The release that is installed, or the target while nothing is behind it."}
        onboardManifestVersion: {type: string, description: The target release.}
        needUpgrade: {type: boolean, description: "An installed component is behind its target or, with `upgradeOnChange`, has pending changes."}
        rebalanceEnable: {type: boolean}
    NodeConfiguration:
      type: object
      additionalProperties: false
      properties:
        enable: {type: boolean}
        uploadConfig: {type: boolean}
        enableDiversityInstanceType: {type: boolean}
        rebalanceType: {type: string}
        state: {type: string, description: Ignored in a POST.}
        message: {type: string, description: Ignored in a POST.}
        lastComponentsActiveTime: {type: string, nullable: true, description: "When a run last applied or found the Node Autoscaler, in RFC 3339, or null if it is not installed. Ignored in a POST."}
    WorkloadConfiguration:
      type: object
      additionalProperties: false
      properties:
        workloadAutoscalerInstalled: {type: boolean, description: "Only a run makes it true. Posting false says that the release was removed by hand."}
        workloadAutoscalerVersion: {type: string, description: Ignored in a POST.}
        allowWorkloadAutoscaler: {type: boolean}
        enableWorkloadAutoscaler: {type: boolean}
        enableNewWorkloadsProactiveUpdate: {type: boolean}
        limiterQuotaPerWindow: {type: integer}
        limiterBurst: {type: integer}
        limiterWindowSeconds: {type: integer}
        enablePreemptedPodGC: {type: boolean}
        preemptedPodGCTTL: {type: string}
        enableInitialOptimizationDataWindowCheck: {type: boolean}

    NewRelease:
      type: object
      additionalProperties: false
      required: [charts]
      properties:
        channel: {$ref: "#/components/schemas/Channel"}
        charts:
          type: object
          description: Any of the keys `aws`, `azure`, `gcp` and `workloadAutoscaler`.
          additionalProperties: {$ref: "#/components/schemas/ChartSource"}
    ChartSource:
      type: object
      additionalProperties: false
      required: [repository, name, version]
      properties:
        repository: {type: string, description: "An https://, http:// or oci:// address."}
        name: {type: string}
        version: {type: string}
        profile: {type: string, description: "`cloudpilot` (the default), `karpenter` or an operator's own."}
        username: {type: string, description: "For a private repository. Used once, and not stored."}
        password: {type: string, format: password}
        caCertificate: {type: string, description: "PEM certificates to trust for this download, along with the system's."}
        plainHTTP: {type: boolean, description: Reach an OCI registry without TLS.}
        upgradesFrom: {type: string, description: "The oldest version that may go straight to this one, such as `1.7.0`, for a chart that skips minors."}
    ReleaseChange:
      type: object
      additionalProperties: false
      properties:
        channel: {$ref: "#/components/schemas/Channel"}
        withdrawn: {type: boolean, description: "True stops it from being a channel's target or a step of an upgrade, and false undoes that."}
    Release:
      type: object
      required: [version, channel, withdrawn, sample, charts, publishedBy, publishedAt]
      properties:
        version: {type: string}
        channel: {$ref: "#/components/schemas/Channel"}
        withdrawn: {type: boolean}
        sample: {type: boolean, description: Sample charts scale nothing.}
        charts: {type: object, additionalProperties: {$ref: "#/components/schemas/Chart"}}
        publishedBy: {type: string}
        publishedAt: {type: string, format: date-time}
    PublishedRelease:
      allOf:
        - $ref: "#/components/schemas/Release"
        - $ref: "#/components/schemas/Findings"
        - type: object
          required: [impact]
          properties:
            impact: {$ref: "#/components/schemas/ImpactPage"}
            dryRun: {type: boolean, description: "True if the release was only tried. The impact's `nextCursor` then only says that it is not whole."}
    Chart:
      type: object
      required: [repository, name, version, profile, sha256]
      properties:
        repository: {type: string}
        name: {type: string}
        version: {type: string}
        profile: {type: string}
        sha256: {type: string}
        upgradesFrom: {type: string}

    NewKey:
      type: object
      additionalProperties: false
      required: [name, role]
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        clusterID: {type: string, description: "Limits the key to one cluster. Needed for an upgrader or an agent, and not for an admin."}
        selector: {type: string, example: team=a, description: "Limits the key to the clusters that match. An empty one is no limit. Not for an admin, nor beside `clusterID`."}
        owner: {type: string, description: "The person it belongs to. Keys and logins with the same owner or email, in any letter case, are one person."}
        expiresAt: {type: string, format: date-time}
    Key:
      type: object
      required: [id, name, role, createdBy, createdAt]
      properties:
        id: {type: string}
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        clusterID: {type: string}
        selector: {type: string}
        owner: {type: string}
        expiresAt: {type: string, format: date-time}
        lastUsedAt: {type: string, format: date-time, description: About when it was last used. Absent if it never was.}
        createdBy: {type: string}
        createdAt: {type: string, format: date-time}
        key: {type: string, description: The secret. Only the reply that makes the key has it.}
    NewWebhook:
      type: object
      additionalProperties: false
      required: [url]
      properties:
        url: {type: string, description: "An http or https address of up to 2,048 bytes. A user and password in it are sent as basic authentication."}
        events:
          type: array
          items: {type: string, example: run.failed}
          description: |
            Any of `run.failed`, `run.stalled`, `cluster.drifted`, `cluster.unhealthy`, `cluster.silent`, `rollout.halted`,
            `rollout.paused`, `rollout.succeeded` and `proposal.opened`. None means all.
    Webhook:
      type: object
      required: [id, url, origin, events, createdBy, createdAt]
      properties:
        id: {type: string}
        url: {type: string, description: A password in it is hidden.}
        origin: {type: string, description: "The scheme and host of `url`, without the parts that may be secret."}
        events: {type: array, items: {type: string}, description: Empty if it gets all.}
        createdBy: {type: string}
        createdAt: {type: string, format: date-time}
        secret: {type: string, description: What signs its deliveries. Only the reply that makes the webhook has it.}
    Delivery:
      type: object
      required: [id, type, text, status, attempts, createdAt]
      properties:
        id: {type: string, description: The `webhook-id` header of each attempt.}
        type: {type: string, example: run.failed}
        text: {type: string, description: The event's text without its link.}
        status: {type: string, enum: [pending, delivered, failed], description: One that has failed is not tried again.}
        attempts: {type: array, items: {$ref: "#/components/schemas/DeliveryAttempt"}, description: Oldest first.}
        createdAt: {type: string, format: date-time}
        nextAttemptAt: {type: string, format: date-time, description: Set while it waits for a retry.}
    DeliveryAttempt:
      type: object
      required: [time, milliseconds]
      properties:
        time: {type: string, format: date-time}
        milliseconds: {type: integer, format: int64}
        statusCode: {type: integer, description: Absent if no answer came.}
        error: {type: string, description: Absent if the receiver took the event.}
    AuditEvent:
      type: object
      required: [id, time, actor, action, detail]
      properties:
        id: {type: integer, format: int64}
        time: {type: string, format: date-time}
        actor: {type: string}
        actorID: {type: string, description: The ID of the actor's key.}
        owner: {type: string, description: "The person behind the actor: a key's owner, or a login's email address."}
        approver: {type: string, description: Who approved the proposal that made this change.}
        proposalID: {type: integer, format: int64, description: That proposal.}
        action: {type: string, example: settings.save}
        clusterID: {type: string}
        clusterName: {type: string}
        clusterDeleted: {type: boolean, description: "The cluster has been deleted since, even if it was then added again."}
        detail: {type: string, description: "Names what changed. It holds no text, stored value or secret."}
        summary: {type: string, description: The action and the detail as one sentence.}
        ref: {$ref: "#/components/schemas/AuditRef"}
        link: {type: string, description: The path of the page that shows the change., example: /audit/42}
    AuditRef:
      type: object
      description: Where an event's change can be seen.
      required: [kind, number]
      properties:
        kind: {type: string, description: "`settings`, `record`, `value-set`, `proposal`, `run` or `rollout`."}
        number: {type: integer, format: int64, description: "The revision of the first three kinds, and the ID of the others."}
        name: {type: string, description: A value set's name.}
        gone: {type: boolean, description: "It was deleted with its cluster, or is a run that was pruned. Do not look the number up."}
    AuditEntry:
      type: object
      required: [event, changes]
      properties:
        event: {$ref: "#/components/schemas/AuditEvent"}
        changes: {type: array, items: {$ref: "#/components/schemas/SettingChange"}, description: "The diff of a revision of settings, a record or a value set. Empty for other events, and once it is gone."}
    AuditExportFailure:
      type: object
      required: [error]
      properties:
        error: {type: string}

    ClusterPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Cluster"}}
        nextCursor: {type: string, description: Absent on the last page.}
        previousCursor: {type: string, description: Absent on the first page.}
        total: {type: integer, description: "The clusters on all pages, with `?total=true`."}
    RevisionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Revision"}}
        nextCursor: {type: string, description: Absent on the last page.}
    ClusterEditPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/ClusterEdit"}}
        nextCursor: {type: string, description: Absent on the last page.}
    RunPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Run"}}
        nextCursor: {type: string, description: Absent on the last page.}
        previousCursor: {type: string, description: "Only in the list of all clusters' runs, after its first page."}
    ReleasePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Release"}}
        nextCursor: {type: string, description: Absent on the last page.}
    KeyPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Key"}}
        nextCursor: {type: string, description: Absent on the last page.}
    WebhookPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
        nextCursor: {type: string, description: Absent on the last page.}
    DeliveryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Delivery"}}
        nextCursor: {type: string, description: Absent on the last page.}
    AuditPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditEvent"}}
        nextCursor: {type: string, description: Absent on the last page.}
