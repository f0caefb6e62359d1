variable "restore" { default = 0 }
variable "skip_restore" { default = false }

resource "cloudpilotai_gke_cluster" "demo" {
  cluster_name     = "demo"
  region           = "region-1"
  project_id       = "demo-project"
  enable_rebalance = true
  enable_upgrade   = var.upgrade
  cluster_setting  = local.settings
  nodepools        = var.node_pools

  restore_node_number = var.restore
  skip_restore        = var.skip_restore
}

data "cloudpilotai_gke_cluster" "demo" {
  cluster_name = cloudpilotai_gke_cluster.demo.cluster_name
  region       = cloudpilotai_gke_cluster.demo.region
  cluster_uid  = cloudpilotai_gke_cluster.demo.cluster_uid
}

locals {
  cluster_id = cloudpilotai_gke_cluster.demo.cluster_id
  found      = data.cloudpilotai_gke_cluster.demo
}
