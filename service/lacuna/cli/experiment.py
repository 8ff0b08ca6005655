import click

experiment = click.Group("experiment")
