resource "cloudpilotai_eks_cluster" "demo" {
  cluster_name     = "demo"
  region           = "region-1"
  enable_rebalance = true
  enable_upgrade   = var.upgrade
  cluster_setting  = local.settings
  nodepools        = var.node_pools
}

data "cloudpilotai_eks_cluster" "demo" {
  cluster_name = cloudpilotai_eks_cluster.demo.cluster_name
  region       = cloudpilotai_eks_cluster.demo.region
}

locals {
  cluster_id = cloudpilotai_eks_cluster.demo.cluster_id
  found      = data.cloudpilotai_eks_cluster.demo
}
