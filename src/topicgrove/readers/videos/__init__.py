"""Videos, their subtitles, and the shots that they are cut into.

A keyframe is a picture's path, such as `a.mp4::12.400s`, which `locations` opens. Features and
thumbnails therefore know nothing of video.
"""
