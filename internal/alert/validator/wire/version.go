// Package wire is the contract with a validator, generated from examples/validator/validator.proto.
package wire

// Version is what requests and responses carry as their apiVersion.
const Version = "validator.kedabot.dev/v1"
