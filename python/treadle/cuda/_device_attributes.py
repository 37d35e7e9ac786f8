"""A base of Device, whose stub shows static tools the attributes that `__getattr__` gives."""


class DeviceAttributes:
    pass
