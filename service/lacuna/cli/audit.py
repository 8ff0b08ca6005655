import click

audit = click.Group("audit")
