# The test puts this file and either eks.tf or gke.tf in one folder.

terraform {
  required_providers {
    cloudpilotai = { source = "cloudpilot-ai/cloudpilotai" }
  }
}

variable "console_url" {
  type     = string
  nullable = false
  validation {
    condition     = startswith(var.console_url, "https://127.0.0.1:")
    error_message = "The console must be on loopback. Without an address, the provider calls the vendor."
  }
}

variable "console_key" { type = string }
variable "pre_run" { type = string }
variable "upgrade" { default = false }
variable "node_pools" { default = null }
variable "with_wa" { default = true }
variable "node_agent" { default = false }
variable "policies" { default = null }

provider "cloudpilotai" {
  api_endpoint = var.console_url
  api_key      = var.console_key
}

locals {
  settings = {
    pre_run_command    = var.pre_run
    post_run_command   = ""
    enable_node_repair = true
    discount           = 0.85
  }
}

resource "cloudpilotai_workload_autoscaler" "wa" {
  count                   = var.with_wa ? 1 : 0
  cluster_id              = local.cluster_id
  storage_class           = "metrics"
  enable_node_agent       = var.node_agent
  limiter_burst           = 7
  preempted_pod_gc_ttl    = "45m"
  recommendation_policies = var.policies
}

data "cloudpilotai_workload_autoscaler" "wa" {
  cluster_id = local.cluster_id
  depends_on = [cloudpilotai_workload_autoscaler.wa]
}

output "seen" {
  value = {
    id        = local.found.cluster_id
    provider  = local.found.cloud_provider
    status    = local.found.status
    installed = local.found.agent_version
    target    = local.found.onboard_manifest_version
    upgrade   = local.found.need_upgrade
    rebalance = local.found.rebalance_enable
    wa        = data.cloudpilotai_workload_autoscaler.wa.installed && data.cloudpilotai_workload_autoscaler.wa.enabled
  }
}
