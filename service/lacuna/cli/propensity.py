import click

propensity = click.Group("propensity")
