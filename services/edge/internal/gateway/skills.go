package gateway

import (
	"cmp"
	"context"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

const skillsEvent = "skills.changed"

var skillMethods = map[string]method{
	// Ordered, so that a later list cannot be overtaken by an earlier one.
	"node.skills.update": {role: roleNode, ordered: true, repeatable: true, handle: withParams(publishSkills)},
	"skills.status":      {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(listSkills)},
	"skills.skillCard": {role: roleOperator, scope: scopeRead, handle: withParams(func(_ *call, _ *struct {
		agentParams
		SkillKey wire.Text `json:"skillKey" rule:"required"`
	}) (any, error) {
		return nil, wire.Invalid("there is no card for that skill: approvald lists only the skills of nodes, which have none")
	})},
	"skills.securityVerdicts": {role: roleOperator, scope: scopeRead, handle: withParams(func(*call, *agentParams) (any, error) {
		return wire.Object{"schema": "openclaw.skills.security-verdicts.v1", "items": []any{}}, nil
	})},
}

type agentParams struct {
	AgentID wire.Text `json:"agentId" rule:"max=256"`
}

type skillDocument struct {
	Name        wire.Text `json:"name" rule:"required"`
	Description wire.Text `json:"description" rule:"required"`
	Content     wire.Text `json:"content" rule:"required"`
}

func publishSkills(c *call, p *struct {
	Skills []skillDocument `json:"skills" rule:"required max=64"`
}) (any, error) {
	ctx, cancel := context.WithTimeout(c.ctx, reportTimeout)
	defer cancel()
	response, err := c.skills.PublishSkills(ctx, &approvaldv1.PublishSkillsRequest{Skills: convertAll(p.Skills, func(s skillDocument) *approvaldv1.SkillDocument {
		return &approvaldv1.SkillDocument{Name: string(s.Name), Description: string(s.Description), Content: string(s.Content)}
	})})
	return wire.Object{"nodeId": c.hello.GetDeviceId(), "skills": convertAll(response.GetSkills(), func(s *approvaldv1.SkillDocument) skillDocument {
		return skillDocument{wire.Text(s.GetName()), wire.Text(s.GetDescription()), wire.Text(s.GetContent())}
	})}, err
}

func listSkills(c *call, p *struct {
	agentParams
	SessionKey wire.Text `json:"sessionKey"`
}) (any, error) {
	response, err := c.skills.ListSkills(c.ctx, &approvaldv1.ListSkillsRequest{})
	return wire.Object{
		// approvald has no such directories, and clients only print them.
		"workspaceDir": "approvald://workspace", "managedSkillsDir": "approvald://skills",
		"agentId": cmp.Or(p.AgentID, defaultAgent), "skills": convertAll(response.GetSkills(), skillOf),
	}, err
}

// skillOf reports no requirements, because approvald cannot check any on a node.
func skillOf(skill *approvaldv1.Skill) wire.Object {
	none := []string{}
	requirements := wire.Object{"bins": none, "anyBins": none, "env": none, "config": none, "os": none}
	dir := "node://" + skill.GetNodeId() + "/skills/" + skill.GetName()
	return wire.Object{
		"name": skill.GetKey(), "skillKey": skill.GetKey(), "description": skill.GetDescription(), "source": "openclaw-node", "bundled": false,
		"filePath": dir + "/SKILL.md", "baseDir": dir, "requirements": requirements, "missing": requirements, "configChecks": none, "install": none,
		"eligible": true, "modelVisible": true, "userInvocable": true, "commandVisible": true,
		"always": false, "disabled": false, "blockedByAllowlist": false, "blockedByAgentFilter": false, "platformIncompatible": false,
	}
}
