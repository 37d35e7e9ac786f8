"""Tests of the image operators. An operator joins most of them through cases.py."""
