apiVersion: v2
name: kedabot
description: Pause, freeze and resume KEDA autoscaling from Slack, and get alerts when it cannot work
type: application
version: 0.4.0
appVersion: 0.4.0
keywords: [keda, slack, autoscaling, chatops]
